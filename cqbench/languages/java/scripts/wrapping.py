"""Wraps a Java sample in the class that PMD and Semgrep read, for the reader and for reports."""

import re
from dataclasses import dataclass

_LINE_END = re.compile(r"\r\n?")
_NAMED = r"\s[\w$.*\s]{1,1000};"
_LIFTED = re.compile(rf"^[ \t]*((package|import){_NAMED})", re.MULTILINE)
_LIFTED_RUN = re.compile(
    rf"^[ \t]*((package|import){_NAMED}(?:[ \t]*import{_NAMED})*)", re.MULTILINE
)
_PUBLIC_CLASS = re.compile(r"^[ \t]*public\s+class\b", re.MULTILINE)
_METHOD_HEADER = re.compile(
    r"(?:^[ \t]*(?:public|protected|private)\s+|^[ \t]+|\n)(?:static\s+)?"
    r"[\w<>\[\]]+\s+\w+\s*\([^;]*?\)\s*(?:throws\s[^{;]*)?\{",
    re.MULTILINE,
)
_INDENT = "    "


@dataclass
class Line:
    text: str
    number: int  # in the submitted text
    shift: int = 0  # added to a column here, gives the submitted column


def wrap(code: str, *, whole_lines: bool = False) -> list[Line]:
    """With `whole_lines`, imports that share a line are all lifted, and not just the first."""
    lifted = _LIFTED_RUN if whole_lines else _LIFTED
    packages, imports, rest = _lift(_LINE_END.sub("\n", code), lifted)
    body = _trimmed(rest)
    text = "\n".join(line.text for line in body)
    if not _PUBLIC_CLASS.search(text) or _METHOD_HEADER.search(text):
        body = [
            Line("public class CQBenchSubmission {", body[0].number),
            *(Line(_INDENT + line.text, line.number, line.shift - len(_INDENT)) for line in body),
            Line("}", body[-1].number),
        ]
    head = [line for part in (packages, imports) if part for line in [*part, Line("", 1)]]
    return head + body


def unwrapped(code: str) -> list[Line]:
    return [Line(text, n) for n, text in enumerate(_LINE_END.sub("\n", code).split("\n"), 1)]


def _lift(code: str, statements: re.Pattern[str]) -> tuple[list[Line], list[Line], list[Line]]:
    """The lines of the first package statement, of the imports, and of all the rest."""
    packages: list[Line] = []
    imports: list[Line] = []
    rest = [Line("", 1)]
    position = 0
    for statement in statements.finditer(code):
        _extend(rest, code[position : statement.start()])
        lifted = [Line("", rest[-1].number, statement.start(1) - statement.start())]
        _extend(lifted, statement[1])
        if statement[2] == "import":
            imports += lifted
        elif not packages:
            packages = lifted
        rest[-1] = Line("", lifted[-1].number, lifted[-1].shift + len(lifted[-1].text))
        position = statement.end()
    _extend(rest, code[position:])
    return packages, imports, rest


def _extend(lines: list[Line], text: str) -> None:
    first, *others = text.split("\n")
    lines[-1].text += first
    lines += [Line(line, number) for number, line in enumerate(others, lines[-1].number + 1)]


def _trimmed(lines: list[Line]) -> list[Line]:
    filled = [index for index, line in enumerate(lines) if line.text.strip()] or [0]
    first, last = lines[filled[0]], lines[filled[-1]]
    first.shift += len(first.text) - len(first.text.lstrip())
    first.text = first.text.lstrip()
    last.text = last.text.rstrip()
    return lines[filled[0] : filled[-1] + 1]
