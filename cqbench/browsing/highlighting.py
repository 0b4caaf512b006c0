"""Cuts code into lines of colored pieces, with its findings marked, for the viewer's template."""

import time
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Token

from cqbench.scoring.listing import Annotation

_MOST_LINES, _MOST_CHARACTERS = 1000, 50_000
# Some text takes a lexer far longer than its length suggests. What is left then stays plain.
_LEXED_CHARACTERS, _LEXING_SECONDS = 20_000, 0.05
_CLASSES = {
    Token.Comment.Preproc: "keyword",
    Token.Comment.PreprocFile: "string",
    Token.Comment: "comment",
    Token.Keyword: "keyword",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.Number: "constant",
    Token.Name.Builtin: "constant",
    Token.Name.Function: "function",
    Token.Name.Class: "function",
    Token.Name.Decorator: "function",
}


class Line(NamedTuple):
    number: int
    pieces: list[tuple[str, str]]  # each a text and its classes
    annotations: list[Annotation]
    indent: int  # in columns, by which a wrapped line hangs


class Highlighted(NamedTuple):
    lines: list[Line]
    is_cut: bool
    elsewhere: list[Annotation]  # on none of these lines


def highlighted(
    lines: Sequence[str], language: str, annotations: Sequence[Annotation] = ()
) -> Highlighted:
    whole = "\n".join(lines)
    code = "\n".join(lines[:_MOST_LINES])[:_MOST_CHARACTERS]
    by_line: dict[int, list[Annotation]] = {}
    for each in annotations:
        by_line.setdefault(each.line, []).append(each)
    classes, start, drawn = _classes(code, language), 0, []
    for number, line in enumerate(code.split("\n") if code else (), 1):
        own, found = classes[start : start + len(line)], by_line.pop(number, [])
        marked = [False] * len(line)
        for each in found:
            stop = min(each.end_column - 1 if each.end_line == number else len(line), len(line))
            marked[each.column - 1 : stop] = [True] * (stop - each.column + 1)
        pieces, at = [], 0
        for (kind, is_marked), run in groupby(zip(own, marked, strict=True)):
            size = len(list(run))
            pieces.append((line[at : at + size], f"{kind} {'marked' * is_marked}".strip()))
            at += size
        spaced = line.expandtabs(4)
        drawn.append(Line(number, pieces, found, len(spaced) - len(spaced.lstrip())))
        start += len(line) + 1
    return Highlighted(drawn, code != whole, [each for own in by_line.values() for each in own])


def _classes(code: str, language: str) -> list[str]:
    """One for each character."""
    classes = [""] * (len(code) + 1)
    lexer = get_lexer_by_name(language)
    deadline = time.thread_time() + _LEXING_SECONDS
    for at, token, text in lexer.get_tokens_unprocessed(code[:_LEXED_CHARACTERS] + "\n"):
        if name := next((name for kind, name in _CLASSES.items() if token in kind), ""):
            classes[at : at + len(text)] = [name] * len(text)
        if time.thread_time() > deadline:
            break
    return classes
