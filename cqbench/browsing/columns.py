"""The kinds of column that lists have. Each number links to the samples behind it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cqbench.browsing.address import Address
from cqbench.browsing.lists import Column
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Span, percent
from cqbench.scoring.explanations import cwe_name, short_rule
from cqbench.scoring.odc import ODC_HEADINGS

Link = Callable[[Row, Address], Address]  # from a row, and the address of its page

_NAMES_SHOWN = 4
_TONES = {
    **dict.fromkeys(["clean", "passed", "faithful", "correct", "better"], "good"),
    **dict.fromkeys(["defects only", "unfaithful"], "fair"),
    **dict.fromkeys(["vulnerabilities only", "defects and vulnerabilities"], "bad"),
    **dict.fromkeys(["wrong", "worse", "failed", "error", "timeout"], "bad"),
}


def tone(outcome: str) -> str:
    """Its class in view.css."""
    return _TONES.get(outcome, "plain")


def narrowed(link: Link, **values: object) -> Link:
    return lambda row, address: link(row, address).changed(**values)


def column(
    key: str, heading: str, cell: Callable[[Row], Cell], link: Link | None = None, style: str = ""
) -> Column:
    """`style` is that of a row with no value, if the others are no numbers."""

    def linked(row: Row, address: Address) -> Cell:
        if row.get(key) is None:
            return Cell("", style=style or "number")
        return replace(cell(row), link=str(link(row, address)) if link else "")

    return Column(key, heading, linked)


def text(
    key: str, heading: str, link: Link | None = None, shown: Callable[[Row], str] | None = None
) -> Column:
    def cell(row: Row) -> Cell:
        return layout.words(shown(row) if shown else str(row[key]))

    return column(key, heading, cell, link, "words")


def name(
    key: str, heading: str, link: Link, detail: Callable[[Row], str | None] = lambda _: None
) -> Column:
    """What a row is about."""

    def cell(row: Row) -> Cell:
        return replace(layout.name(str(row[key])), detail=layout.one_line(detail(row) or ""))

    return column(key, heading, cell, link, "words")


def outcome(key: str, heading: str, link: Link | None = None) -> Column:
    def cell(row: Row) -> Cell:
        return Cell(layout.one_line(row[key]), style=f"words outcome {tone(row[key])}")

    return column(key, heading, cell, link, "words")


def names(key: str, heading: str) -> Column:
    """Of rules."""

    def cell(row: Row) -> Cell:
        listed = layout.one_line(", ".join(sorted(row[key])))
        return Cell(
            few([short_rule(rule) for rule in sorted(row[key])]), style="words wide", hint=listed
        )

    return column(key, heading, cell, None, "words")._replace(order=f"len({key})")


def count(key: str, heading: str, link: Link | None) -> Column:
    return column(key, heading, lambda row: layout.count(row[key]), link)


def share(key: str, heading: str, link: Link, *, drawn: bool = False) -> Column:
    """With its interval, if the row has one in `KEY_lo` and `KEY_hi`."""

    def cell(row: Row) -> Cell:
        value, low, high = row[key], row.get(f"{key}_lo"), row.get(f"{key}_hi")
        if low is None or high is None:
            return layout.share(value)
        span = Span(low, value, high) if drawn or row.get("ranked_by") == key else None
        return Cell(f"{percent(value)}%", layout.percent_interval(low, high), span=span)

    return column(key, heading, cell, link)


def change(key: str, heading: str, link: Link | None) -> Column:
    """In percentage points."""

    def cell(row: Row) -> Cell:
        low, high = row.get(f"{key}_lo"), row.get(f"{key}_hi")
        detail = "" if low is None or high is None else layout.percent_interval(low, high, "+")
        return Cell(percent(row[key], "+"), detail)

    return column(key, heading, cell, link)


def matching(heading: str, link: Link) -> Column:
    """How many of a row's samples match, and what share that is."""

    def cell(row: Row) -> Cell:
        part = row["matching"] / row["samples"]
        return Cell(
            f"{row['matching']:,}",
            f"{percent(part)}% of {row['samples']:,}",
            "number counted",
            part,
        )

    return column("matching", heading, cell, link)


def fault(row: Row) -> str:
    """The ODC type of a rule, or its CWEs with their names."""
    named = (f"{cwe} {cwe_name(cwe, short=True)}".strip() for cwe in row["cwes"] or ())
    return ODC_HEADINGS.get(f"def_{row['odc_type']}") or ", ".join(named)


def few(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - _NAMES_SHOWN} more" * (len(texts) > _NAMES_SHOWN)
    return layout.one_line(", ".join(texts[:_NAMES_SHOWN])) + more
