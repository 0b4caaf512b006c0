"""The tables and cells that the study's sections share. Each table is also a LaTeX file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from cqbench.languages.registry import LANGUAGES
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Table
from cqbench.reporting.tables import interval
from cqbench.scoring.odc import ODC_HEADINGS

SIGNIFICANCE = 0.05
EMPTY = layout.missing("\N{EN DASH}")
METRIC_LABELS = {
    "nloc": "Lines (NLOC)",
    "ccn": "Cyclomatic (CCN)",
    "parameter_count": "Parameters",
    "max_nesting_depth": "Nesting depth",
    "distinct_operators": "Distinct operators",
    "total_operators": "Total operators",
    "distinct_operands": "Distinct operands",
    "total_operands": "Total operands",
    "halstead_volume": "Halstead volume",
    "halstead_difficulty": "Halstead difficulty",
    "halstead_effort": "Halstead effort",
    "maintainability_index": "Maintainability",
}
PREDICTOR_LABELS = {
    "sample_nloc": "Sample's lines",
    **METRIC_LABELS,
    "naturalness": "Cross-entropy",
}
OUTCOME_LABELS = {
    "defects_total": "Defects",
    **ODC_HEADINGS,
    "vulns_total": "Vulnerabilities",
    "vulns_high_sev": "High severity",
}


@dataclass(frozen=True, kw_only=True)
class Exhibit(Table):
    stem: str  # of its LaTeX file
    legend: str  # follows the caption there, since the table has to stand alone


def by_author(
    groups: Iterable[tuple[str, str]], cells: Callable[[str, str], Sequence[Cell]]
) -> list[list[Cell]]:
    """A row for each language and author, which are its first two cells."""
    return [
        [layout.words(LANGUAGES[language].label), layout.name(model), *cells(language, model)]
        for language, model in groups
    ]


def number(value: float | None, form: str = ",.2f") -> Cell:
    return EMPTY if value is None else Cell(format(value, form))


def whole(value: int | None) -> Cell:
    return number(value, ",")


def percentage(share: float | None) -> Cell:
    return EMPTY if share is None else Cell(f"{layout.percent(share)}%")


def effect(value: float | None, low: float | None, high: float | None, *, marked: bool) -> Cell:
    """A number from -1 to 1 over its interval."""
    if value is None:
        return EMPTY
    return Cell(f"{value:+.2f}", interval(low, high, "+", 2), "number" + " significant" * marked)


def q_value(value: float | None) -> Cell:
    if value is None:
        return EMPTY
    text = "<0.001" if value < 0.001 else f"{value:.3f}"
    return Cell(text, style="number" + " significant" * is_significant(value))


def is_significant(q: float | None) -> bool:
    return q is not None and q < SIGNIFICANCE


def excludes_zero(low: float | None, high: float | None) -> bool:
    return low is not None and high is not None and (low > 0 or high < 0)
