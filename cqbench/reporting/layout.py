"""Sections, tables and cells: what the HTML and the Markdown report both render."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markupsafe import Markup

from cqbench.core.terminal import printable
from cqbench.reporting.tables import interval

Row = dict[str, Any]  # of a view

NOT_ANALYZED = "not analyzed"
_SHADES = 8  # as in report.css


class Span(NamedTuple):
    """A point in its interval, and a line to read it against; each from 0 to 1."""

    low: float
    point: float
    high: float
    origin: float | None = None


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    style: str = "number"  # classes of report.css
    bar: float | None = None
    span: Span | None = None
    hint: str = ""
    link: str = ""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    caption: str = ""
    style: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Picture:
    drawing: Markup  # from `curves` or `figures`
    caption: str
    files: Mapping[str, bytes] = field(default_factory=dict)  # to write beside the page


class Term(NamedTuple):
    """A word that a section uses, explained there."""

    name: str
    meaning: str
    link: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)  # shown ahead of the tables
    terms: list[Term] = field(default_factory=list)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def percent(share: float, sign: str = "") -> str:
    """Without the unit. Rounding never turns a few into none, or most into all."""
    if 0 < share < 0.0005 and not sign:
        return "<0.1"
    return ">99.9" if 0.9995 <= share < 1 and not sign else f"{100 * share:{sign}.1f}"


def percent_interval(low: float, high: float, sign: str = "") -> str:
    if round(100 * low, 1) == round(100 * high, 1):
        return interval(100 * low, 100 * high, sign, places=2)
    return f"{percent(low, sign)} to {percent(high, sign)}"


def words(text: str) -> Cell:
    return Cell(one_line(text), style="words")


def name(model: str) -> Cell:
    return Cell(one_line(model), style="words name")


def missing(reason: str) -> Cell:
    return Cell(reason, style="number missing")


def count(number: int | None) -> Cell:
    return missing("not recorded") if number is None else Cell(f"{number:,}")


def share(value: float | None, absent: str = NOT_ANALYZED) -> Cell:
    return missing(absent) if value is None else Cell(f"{percent(value)}%", bar=value)


def shade(value: float, largest: float) -> int:
    return math.ceil(_SHADES * value / largest) if value else 0


def heat(value: float | None, largest: float, absent: str = NOT_ANALYZED) -> Cell:
    if value is None:
        return missing(absent)
    return Cell(f"{percent(value)}%", style=f"number warm shade-{shade(value, largest)}")
