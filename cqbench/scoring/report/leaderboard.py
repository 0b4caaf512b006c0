"""Builds the report's leaderboard, for `sections`."""

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import NOT_ANALYZED, Cell, Row, Section, Table, percent
from cqbench.scoring.report import terms
from cqbench.scoring.report.contents import COMBINED_RATE, RATE_LABELS, Page, is_frozen
from cqbench.scoring.tables import TEST_RATES

_CLEAN = (
    "Clean (clean_strict_at_1) is the share of tasks with a strict-nontrivial answer that has "
    "no defect and no vulnerability."
)
_CORRECT = (
    "Correct (passed_at_1) is the share of the tasks with tests whose answer passes them, and "
    "clean and correct (clean_and_correct_at_1) the share of those whose answer is both."
)


def leaderboard(page: Page) -> Section:
    """One table, so that the models without a rank are drawn on the same axis."""
    rates, best = page.rates, page.standings[0]
    top = layout.round_up(max(row[f"{rates[0]}_hi"] or 0 for row in page.standings))

    def cells(row: Row) -> list[Cell]:
        figures = [with_interval(row, rate, top if rate == rates[0] else None) for rate in rates]
        if row["rank"]:
            return [Cell(str(row["rank"])), layout.name(row["model"]), *figures]
        name = layout.one_line(row["model"])
        why = f"not ranked: {row['not_ranked']}"
        return [Cell("\N{EN DASH}"), Cell(name, why, "words name apart"), *figures]

    header = ["#", "Model", *(RATE_LABELS[rate] for rate in rates)]
    notes = []
    if best["ranked_by"] == COMBINED_RATE and best["tested"] < best["n"]:
        notes.append(
            f"The ranks rest on the tasks that have tests: {best['tested']:,} of "
            f"{counted(best['n'], 'task')}."
        )
    reasons = (terms.not_ranked(row["not_ranked"]) for row in page.standings if not row["rank"])
    introduction = [_CLEAN, *[_CORRECT] * page.is_tested, "Each rate has its 95% interval."]
    return Section(
        "Leaderboard",
        " ".join(introduction),
        [Table(header, list(map(cells, page.standings)), style="ranks")],
        notes,
        terms=[
            *(terms.STRICT_NONTRIVIAL, terms.DEFECT, terms.VULNERABILITY, terms.INTERVAL),
            *dict.fromkeys(reasons),
            *[terms.STUDY] * any(map(is_frozen, page.standings)),
        ],
    )


def absence(standing: Row, rate: str) -> str | None:
    """Why the model lacks this rate, if it does."""
    if standing[rate] is not None:
        return None
    return "not tested" if rate in TEST_RATES and not standing["tested"] else NOT_ANALYZED


def with_interval(standing: Row, rate: str, top: float | None = None) -> Cell:
    """With `top`, also drawn on an axis that ends there."""
    if reason := absence(standing, rate):
        return layout.missing(reason)
    value, low, high = (standing[rate + end] for end in ("", "_lo", "_hi"))
    span = layout.rate_span(low, value, high, top) if top else None
    return Cell(f"{percent(value)}%", layout.percent_interval(low, high), span=span)
