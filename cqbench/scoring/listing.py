"""Draws lines of code with their findings under them, for the commands that print code."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from click import style
from rich.cells import cell_len

from cqbench.core.terminal import printable
from cqbench.languages.registry import DEFECTS
from cqbench.reporting.layout import one_line
from cqbench.scoring.explanations import rule_url
from cqbench.scoring.odc import ODC_TYPES

_LINE_END = re.compile(r"\r\n?|\n")
_ODC_HEADINGS = {odc.name: odc.heading for odc in ODC_TYPES}
_MARGIN, _LINK = style("{}", fg="blue", bold=True), style("{}", dim=True)
_MARKS = {
    "defect": style("{}", fg="yellow", bold=True),
    "vulnerability": style("{}", fg="red", bold=True),
}
_WIDTH = 200  # characters of a line that are drawn
_CONTEXT = 40  # of those, how many stand before a finding that is far to the right


def lines_of(code: str) -> list[str]:
    """As the analyzers count them, for whom a form feed ends no line."""
    return _LINE_END.split(code)


@dataclass(frozen=True)
class Annotation:
    """A counted finding. Lines and columns count from 1, and columns count characters."""

    kind: str
    rule: str
    odc_type: str | None
    cwes: list[str] | None
    high_severity: bool | None
    message: str
    line: int
    column: int
    end_line: int
    end_column: int  # of the first character after it
    url: str  # of a page about the rule

    @classmethod
    def of(cls, finding: Mapping[str, Any], lines: Sequence[str], url: str | None = None) -> Self:
        """From a row of `findings`. A Semgrep rule without a `url` gets the page of its CWE."""
        first, encoding = 1, "utf-8"  # how Semgrep counts columns
        if finding["kind"] == "defect":
            defects = DEFECTS[finding["language"]]
            first, encoding = defects.first_column, defects.column_encoding
        if finding["kind"] == "defect" or not url:
            url = rule_url(finding)

        def place(line: int, column: int) -> tuple[int, int]:
            line = min(max(line, 1), len(lines))
            size = max(column - first, 0) * len(" ".encode(encoding))
            before = lines[line - 1][:size].encode(encoding)[:size]
            return line, len(before.decode(encoding, "ignore")) + 1

        if not (lines and finding["line"]):  # a results file has no code, and may give no line
            start = end = finding["line"] or 0, 0
        elif finding["end_line"] and finding["end_column"] is not None:
            start = place(finding["line"], finding["column"] or 0)
            end = max(start, place(finding["end_line"], finding["end_column"]))
        else:
            start = place(finding["line"], finding["column"] or 0)
            word = re.match(r"\w+|.?", lines[start[0] - 1][start[1] - 1 :])
            end = start[0], start[1] + (word.end() if word else 0)
        return cls(
            finding["kind"],
            finding["rule"] or "",
            finding["odc_type"],
            finding["cwes"],
            finding["high_severity"],
            " ".join((finding["message"] or "").split()) or finding["rule"] or "",
            *start,
            *end,
            url,
        )

    @property
    def label(self) -> str:
        """Its ODC type, or its CWEs."""
        if self.odc_type:
            return _ODC_HEADINGS[self.odc_type]
        return ", ".join([*(self.cwes or ()), *["high severity"] * bool(self.high_severity)])

    @property
    def level(self) -> str:
        """In the words of SARIF and GitHub."""
        return "error" if self.high_severity else "warning"


def draw(
    lines: Mapping[int, str], annotations: Iterable[Annotation], *, whole: bool = False
) -> Iterator[str]:
    """These lines, by number, each with its findings, and then the findings on no line of these.

    Long lines are cut unless `whole`. `click.echo` drops the colors if need be.
    """
    by_line: dict[int, list[Annotation]] = {}
    for each in sorted(annotations, key=lambda each: each.column):
        by_line.setdefault(each.line, []).append(each)
    digits = len(str(max([*lines, *by_line], default=0)))

    def margin(label: object = "", bar: str = "|") -> str:
        return _MARGIN.format(f"{label:>{digits}} {bar}")

    def described(each: Annotation, label: object, left: int, carets: str) -> Iterator[str]:
        mark = f"{carets}{one_line(each.rule)} ({one_line(each.label)})"
        yield f"{margin(label)} {' ' * left}{_MARKS[each.kind].format(mark)}"
        yield f"{margin(bar='=')} {printable(each.message)}"
        if each.url:
            yield f"{margin(bar='=')} {_LINK.format(printable(each.url))}"

    for number, line in lines.items():
        own = by_line.pop(number, [])
        width = len(line) if whole else _WIDTH
        start = own[0].column - _CONTEXT if own and own[0].column > _WIDTH and not whole else 0
        yield f"{margin(number)} {_visible(line, start, len(line), width)}".rstrip()
        for each in own:
            stop = each.end_column - 1 if each.end_line == number else len(line)
            ends = (each.column - 1, stop)
            left, right = (cell_len(_visible(line, start, at, width)) for at in ends)
            yield from described(each, "", left, "^" * max(right - left, 1) + " ")
    for number, own in sorted(by_line.items()):
        for each in own:
            yield from described(each, number or "", 0, "")


def _visible(line: str, start: int, stop: int, width: int) -> str:
    """A part of a line, with an ellipsis at each end at which a long line is cut."""
    text = printable(line[start : min(stop, start + width)]).expandtabs(4)
    return "..." * (start > 0) + text + "..." * (stop > start + width)
