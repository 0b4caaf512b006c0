"""Sections, tables and cells: what the HTML and the Markdown report both render."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from markupsafe import Markup

from cqbench.core.terminal import printable
from cqbench.reporting.tables import interval

Row = dict[str, Any]  # of a view
Item = TypeVar("Item")

NOT_ANALYZED = "not analyzed"
_SHADES = 8  # as in report.css
_LONGEST_WORD = 30
_LINE_LENGTH = 140  # of code
_MESSAGE_LENGTH = 5000  # more than that of any official rule


class Span(NamedTuple):
    """A point in its interval, and a line to read it against; each from 0 to 1."""

    low: float
    point: float
    high: float
    origin: float | None = None
    axis: Sequence[str] = ()  # labels for the column's heading, evenly spaced from 0 to 1


class Term(NamedTuple):
    """A word that a section or a table uses, explained there."""

    name: str
    meaning: str
    link: str = ""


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
    terms: Sequence[Term] = ()

    def axis(self, column: int) -> Sequence[str]:
        return next((span.axis for row in self.rows if (span := row[column].span)), ())


@dataclass(frozen=True)
class Picture:
    drawing: Markup  # from `curves` or `figures`
    caption: str
    files: Mapping[str, bytes] = field(default_factory=dict)  # to write beside the page


@dataclass(frozen=True)
class Example:
    model: str
    place: str
    message: str
    lines: Mapping[int, str]  # of code, by number
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Fold:
    """A rule or a kind of error, which opens on what it means and on examples. Only in HTML."""

    name: str
    count: str
    introduction: str
    examples: Sequence[Example]
    tags: Mapping[str, str] = field(default_factory=dict)  # the style of each text
    terms: Sequence[Term] = ()
    style: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)  # shown ahead of the tables
    terms: list[Term] = field(default_factory=list)
    folds: list[Fold] = field(default_factory=list)
    short_name: str = ""  # in addresses, in place of the title

    @property
    def anchor(self) -> str:
        return self.short_name or "-".join(re.findall(r"\w+", self.title.lower()))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n").replace("\t", "\\t")


def clipped(text: str, length: int) -> str:
    """A longer text is cut at a space, if there is one near the limit."""
    if len(text) <= length:
        return text
    space = text.rfind(" ", max(length - _LONGEST_WORD, length // 2), length)
    return f"{text[: space if space > 0 else length - 1]}…"


def message(text: str) -> str:
    return clipped(printable(text.strip()), _MESSAGE_LENGTH)


def code_lines(lines: Sequence[str], first: int = 1) -> dict[int, str]:
    return {n: clipped(printable(line), _LINE_LENGTH) for n, line in enumerate(lines, first)}


def in_blocks(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """Even parts, for columns that would not fit on one sheet of paper."""
    size = math.ceil(len(items) / math.ceil(len(items) / most)) if items else 1
    return [items[start : start + size] for start in range(0, len(items), size)]


def percent(share: float, sign: str = "") -> str:
    """Without the unit. Rounding never turns a few into none, or most into all."""
    if 0 < share < 0.0005 and not sign:
        return "<0.1"
    return ">99.9" if 0.9995 <= share < 1 and not sign else f"{100 * share:{sign}.1f}"


def percent_interval(low: float, high: float, sign: str = "") -> str:
    if round(100 * low, 1) == round(100 * high, 1):
        return interval(100 * low, 100 * high, sign, places=2)
    return f"{percent(low, sign)} to {percent(high, sign)}"


def p_value(p: float) -> str:
    if p < 1e-300:  # near the smallest double, the digits mean nothing
        return "<1e-300"
    return f"{p:.4f}" if p >= 0.001 else f"{p:.1e}"


def rate_span(low: float, value: float, high: float, top: float = 1) -> Span:
    """On an axis from 0 to `top`."""
    axis = [f"{50 * top * half:.3g}%" for half in range(3)]
    return Span(low / top, value / top, high / top, axis=axis)


def round_up(share: float) -> float:
    """An end for an axis, whose middle is a round number too."""
    return next((end for end in (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8) if share <= end), 1)


def words(text: str) -> Cell:
    return Cell(one_line(text), style="words" + " long" * (len(text) > _LONGEST_WORD))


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
