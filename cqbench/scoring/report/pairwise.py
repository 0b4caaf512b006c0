"""Builds the report's section that compares models in pairs, for `sections`."""

from itertools import combinations

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Span, Table, percent
from cqbench.scoring.report import terms
from cqbench.scoring.report.contents import RATE_LABELS, Page

LEVEL = 0.05
_MODELS_SHOWN = 40
_PAIRS_UNFOLDED = 15
_MATRIX_COLUMNS = 15
_HEADER = ("Model", "Against", "Difference", "Verdict", "Tasks", "p", "Holm's p")


def pairwise(page: Page, rate: str) -> Section:
    title = "Pairwise differences" + (f": {RATE_LABELS[rate].lower()}" if page.is_tested else "")
    # The first has one name in every language, whether or not it was tested.
    anchor = "differences" + f"-{rate}" * (rate != page.compared_rates[0])
    introduction = (
        f"Differences in {RATE_LABELS[rate].lower()} ({rate}), in percentage points, on the tasks "
        "that both models have, with 95% intervals of the paired bootstrap. Holm's correction is "
        "over all pairs."
    )
    fillers = [row["model"] for row in page.standings if row["filler"]]
    notes = [f"Left out as filler: {', '.join(map(layout.one_line, fillers))}."] * bool(fillers)
    real = {row["model"] for row in page.standings if not row["filler"]}
    paired = {
        model
        for *pair, metric in page.comparisons
        if metric == rate and real >= {*pair}
        for model in pair
    }
    models = [row["model"] for row in page.standings if row["model"] in paired][:_MODELS_SHOWN]
    listed = [row for pair in combinations(models, 2) if (row := page.pair(*pair, rate))]
    if not listed:
        reason = (
            "there is one model"
            if len(page.standings) - len(fillers) == 1
            else "no two models share a rate"
        )
        notes.insert(0, f"There are no pairs to compare: {reason}.")
        return Section(title, introduction, notes=notes, short_name=anchor)

    if not all(row["same_scoring"] for row in listed):
        notes.append(
            "† The two were scored under different protocols or rule sets, which may be part of "
            "the difference. A sweep with --rescore-baselines scores the baselines afresh."
        )
    if len(models) + len(fillers) < len(page.standings):
        notes.append(
            f"This shows {len(models)} of {len(page.standings)} models: at most the first "
            f"{_MODELS_SHOWN} that have this rate. The view comparisons has every pair."
        )
    reach = max(abs(row[end]) for row in listed for end in ("ci_lo", "ci_hi", "delta")) or 1
    folded = len(listed) > _PAIRS_UNFOLDED
    rows = [_pair(row, layout.round_up(reach)) for row in listed]
    caption = f"All {counted(len(rows), 'pair')}, with intervals and p-values" if folded else ""
    matrix = _matrix(page, rate, models, reach) if folded else []
    tables = [*matrix, Table(_HEADER, rows, caption, "", folded)]
    explained = [terms.HOLM, terms.VERDICT]
    return Section(title, introduction, tables, notes, terms=explained, short_name=anchor)


def is_significant(pair: Row) -> bool:
    return bool(pair["p_holm"] < LEVEL)


def difference(pair: Row, span: Span | None = None) -> Cell:
    style = "number" + " significant" * is_significant(pair)
    return Cell(_difference(pair), _interval(pair), style, span=span)


def verdict(pair: Row) -> Cell:
    if not is_significant(pair):
        return layout.words("not significant")
    return Cell("better" if pair["delta"] > 0 else "worse", style="words significant")


def _difference(row: Row) -> str:
    return percent(row["delta"], "+") + "†" * (not row["same_scoring"])


def _interval(row: Row) -> str:
    return layout.percent_interval(row["ci_lo"], row["ci_hi"], "+")


def _pair(row: Row, reach: float) -> list[Cell]:
    low, point, high = (0.5 + row[end] / reach / 2 for end in ("ci_lo", "delta", "ci_hi"))
    axis = f"{-100 * reach:g}", "0", f"{100 * reach:+g}"
    return [
        layout.name(row["model"]),
        layout.name(row["baseline"]),
        difference(row, Span(low, point, high, 0.5, axis)),
        verdict(row),
        layout.count(row["n"]),
        Cell(layout.p_value(row["p_value"])),
        Cell(layout.p_value(row["p_holm"])),
    ]


def _matrix(page: Page, rate: str, models: list[str], reach: float) -> list[Table]:
    def cell(row: Row | None) -> Cell:
        if row is None:
            return Cell("")
        hue = "cool" if row["delta"] > 0 else "warm"
        significant = " significant" * is_significant(row)
        return Cell(
            _difference(row),
            style=f"number {hue} shade-{layout.shade(abs(row['delta']), reach)}{significant}",
            hint=f"{_interval(row)}, Holm's p {layout.p_value(row['p_holm'])}",
        )

    numbered = list(enumerate(models, 1))
    return [
        Table(
            ["Model", *(str(number) for number, _ in block)],
            [
                [
                    layout.name(f"{number}. {model}"),
                    *(cell(page.pair(model, other, rate)) for _, other in block),
                ]
                for number, model in numbered
            ],
            f"Row minus column, against models {block[0][0]} to {block[-1][0]}",
            "heat matrix",
        )
        for block in layout.in_blocks(numbered, _MATRIX_COLUMNS)
    ]
