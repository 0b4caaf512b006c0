"""Builds the report's leaderboard, for `sections`."""

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import NOT_ANALYZED, Cell, Row, Section, Span, Table, percent
from cqbench.scoring.report.contents import COMBINED_RATE, RATE_LABELS, Page
from cqbench.scoring.tables import TEST_RATES

_CLEAN = (
    "Clean (clean_strict_at_1) is the share of tasks with a strict-nontrivial answer that has "
    "no defect and no vulnerability."
)
_CORRECT = (
    "Correct (passed_at_1) is the share of the tasks with tests whose answer passes them, and "
    "clean and correct (clean_and_correct_at_1) the share of those whose answer is both."
)
_FILLER = (
    "Filler is much the same code, given to unrelated tasks. It can be clean, but it does not do "
    "the tasks."
)


def leaderboard(page: Page) -> Section:
    rates, best = page.rates, page.standings[0]
    header = ["Model", *(RATE_LABELS[rate] for rate in rates)]

    def cells(row: Row) -> list[Cell]:
        return [layout.name(row["model"]), *(_with_interval(row, rate) for rate in rates)]

    tables, notes = [], []
    if ranked := [[Cell(str(row["rank"])), *cells(row)] for row in page.standings if row["rank"]]:
        tables.append(Table(["#", *header], ranked, style="ranks"))
    if apart := [row for row in page.standings if not row["rank"]]:
        rows = [[*cells(row), layout.words(row["not_ranked"])] for row in apart]
        tables.append(Table([*header, "Why"], rows, "Not ranked", "apart"))
    if best["ranked_by"] == COMBINED_RATE and best["tested"] < best["n"]:
        notes.append(
            f"The ranks rest on the tasks that have tests: {best['tested']:,} of "
            f"{counted(best['n'], 'task')}."
        )
    if any(row["filler"] for row in apart):
        notes.append(_FILLER)
    introduction = [_CLEAN, *[_CORRECT] * page.is_tested, "Each rate has its 95% interval."]
    return Section("Leaderboard", " ".join(introduction), tables, notes)


def absence(standing: Row, rate: str) -> str | None:
    """Why the model lacks this rate, if it does."""
    if standing[rate] is not None:
        return None
    return "not tested" if rate in TEST_RATES and not standing["tested"] else NOT_ANALYZED


def _with_interval(row: Row, rate: str) -> Cell:
    if reason := absence(row, rate):
        return layout.missing(reason)
    value, low, high = row[rate], row[f"{rate}_lo"], row[f"{rate}_hi"]
    span = Span(low, value, high) if rate == row["ranked_by"] else None
    return Cell(f"{percent(value)}%", layout.percent_interval(low, high), span=span)
