"""Builds the report's section that compares models in pairs, for `sections`."""

from itertools import combinations

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Span, Table, percent
from cqbench.scoring.report.contents import RATE_LABELS, Page

_LEVEL = 0.05
_MODELS_SHOWN = 40
_PAIRS_UNFOLDED = 15
_HEADER = ("Model", "Against", "Difference", "Tasks", "p", "Holm's p", "Verdict")

Pairs = dict[tuple[str, str], Row]


def pairwise(page: Page, rate: str) -> Section:
    title = "Pairwise differences" + (f": {RATE_LABELS[rate].lower()}" if page.is_tested else "")
    introduction = (
        f"Differences in {rate}, in percentage points, on the tasks that both models "
        "have, with 95% intervals of the paired bootstrap. Holm's correction is over all pairs."
    )
    fillers = [row["model"] for row in page.standings if row["filler"]]
    notes = [f"Left out as filler: {', '.join(map(layout.one_line, fillers))}."] * bool(fillers)
    compared = [
        row
        for row in page.comparisons
        if row["metric"] == rate and not (row["model_filler"] or row["baseline_filler"])
    ]
    both_ways = [*compared, *map(_reversed, compared)]
    pairs = {(row["model"], row["baseline"]): row for row in both_ways}
    paired = {model for model, _ in pairs}
    models = [row["model"] for row in page.standings if row["model"] in paired][:_MODELS_SHOWN]
    listed = [pairs[pair] for pair in combinations(models, 2) if pair in pairs]
    if not listed:
        reason = (
            "there is one model"
            if len(page.standings) - len(fillers) == 1
            else "no two models share a rate"
        )
        return Section(
            title, introduction, notes=[f"There are no pairs to compare: {reason}.", *notes]
        )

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
    rows = [_pair(row, reach) for row in listed]
    caption = f"All {counted(len(rows), 'pair')}, with intervals and p-values" if folded else ""
    matrix = [_matrix(models, pairs, reach)] if folded else []
    return Section(title, introduction, [*matrix, Table(_HEADER, rows, caption, "", folded)], notes)


def _reversed(row: Row) -> Row:
    # Subtracted from zero, since a negated zero would print with a minus.
    return row | {
        "model": row["baseline"],
        "baseline": row["model"],
        "delta": 0 - row["delta"],
        "ci_lo": 0 - row["ci_hi"],
        "ci_hi": 0 - row["ci_lo"],
    }


def _difference(row: Row) -> str:
    return percent(row["delta"], "+") + "†" * (not row["same_scoring"])


def _interval(row: Row) -> str:
    return layout.percent_interval(row["ci_lo"], row["ci_hi"], "+")


def _p_value(p: float) -> str:
    if p < 1e-300:  # near the smallest double, the digits mean nothing
        return "<1e-300"
    return f"{p:.4f}" if p >= 0.001 else f"{p:.1e}"


def _pair(row: Row, reach: float) -> list[Cell]:
    places = (0.5 + end / reach / 2 for end in (row["ci_lo"], row["delta"], row["ci_hi"], 0))
    if row["p_holm"] < _LEVEL:
        verdict = Cell("better" if row["delta"] > 0 else "worse", style="words significant")
    else:
        verdict = layout.words("not significant")
    return [
        layout.name(row["model"]),
        layout.name(row["baseline"]),
        Cell(_difference(row), _interval(row), span=Span(*places)),
        layout.count(row["n"]),
        Cell(_p_value(row["p_value"])),
        Cell(_p_value(row["p_holm"])),
        verdict,
    ]


def _matrix(models: list[str], pairs: Pairs, reach: float) -> Table:
    def cell(row: Row | None) -> Cell:
        if row is None:
            return Cell("")
        hue = "cool" if row["delta"] > 0 else "warm"
        significant = " significant" * (row["p_holm"] < _LEVEL)
        return Cell(
            _difference(row),
            style=f"number {hue} shade-{layout.shade(abs(row['delta']), reach)}{significant}",
            hint=f"{_interval(row)}, Holm's p {_p_value(row['p_holm'])}",
        )

    numbers = [str(number) for number in range(1, len(models) + 1)]
    rows = [
        [layout.name(f"{number}. {model}"), *(cell(pairs.get((model, other))) for other in models)]
        for number, model in zip(numbers, models, strict=True)
    ]
    caption = f"Row minus column; bold where Holm's p is under {_LEVEL}"
    return Table(["Model", *numbers], rows, caption, "heat matrix")
