"""Groups of problems and their rates, as every section of the suites' report shows them."""

from collections.abc import Sequence

from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Term, percent

GROUPINGS = {"library": "library", "perturbation_type": "perturbation type"}

# Resampling fewer shows too little of the spread between problems.
_FEWEST_PROBLEMS = 5
_TOO_FEW = "too few problems"
_PERTURBATIONS = {
    "Origin": "The problem in its first form, unchanged.",
    "Surface": "It is worded or set up differently, and has the same solution.",
    "Semantic": "It asks for something a little different, and needs another solution.",
    "Difficult-Rewrite": "It was rewritten to be harder.",
}


def is_overall(row: Row) -> bool:
    return all(row[column] == "all" for column in GROUPINGS)


def rate(row: Row, column: str, *, drawn: bool = False) -> Cell:
    value, low, high = row[column], row[f"{column}_lo"], row[f"{column}_hi"]
    if value is None:
        return layout.missing("not known")
    sign, unit = ("+", " points") if column == "gain" else ("", "%")
    text = percent(value, sign) + unit
    if row["problems"] < _FEWEST_PROBLEMS:
        return Cell(text, _TOO_FEW)
    if low is None:
        return Cell(text)
    span = layout.rate_span(low, value, high) if drawn else None
    return Cell(text, layout.percent_interval(low, high, sign), span=span)


def group_terms(rows: Sequence[Row]) -> list[Term]:
    """What a reader of a table of these rows has to know."""
    terms = []
    if types := {row["perturbation_type"] for row in rows} - {"all"}:
        meaning = "How DS-1000 changed a problem, so that a memorized answer would not do."
        terms.append(Term("Perturbation type", meaning))
        terms += [Term(name, text) for name, text in _PERTURBATIONS.items() if name in types]
    if any(row["problems"] < _FEWEST_PROBLEMS for row in rows):
        meaning = f"A group needs {_FEWEST_PROBLEMS} problems for a 95% interval."
        terms.append(Term(_TOO_FEW.capitalize(), meaning))
    return terms
