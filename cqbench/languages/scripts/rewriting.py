"""Rewrites source text line for line, for a tool whose grammar is behind its language.

A language lists its rewrites in its own `scripts/equivalents.py`. Each searches a mask of the
text, in which comments and literals cannot be taken for code.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

LINE_END = re.compile(r"\r\n?|\n")
BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
QUOTED = r""""(?:\\(?s:.)|[^"\\\r\n])*"?|'(?:\\(?s:.)|[^'\\\r\n])*'?"""
_BRACKET = re.compile(r"[()\[\]{}]")
_ON_A_LINE = re.compile(r"[^\r\n]+")


class Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class Source:
    """A text and its `mask`, of equal length."""

    def __init__(self, text: str, masked: Callable[[str], str]) -> None:
        self.text = text
        self.mask = masked(text)

    @cached_property
    def partners(self) -> dict[int, int]:
        """For the position of each bracket, that of the bracket which it pairs with."""
        partners, waiting = {}, []
        for bracket in _BRACKET.finditer(self.mask):
            if bracket[0] in "([{":
                waiting.append(bracket.start())
            elif waiting:
                partners[bracket.start()] = opener = waiting.pop()
                partners[opener] = bracket.start()
        return partners

    def after(self, opener: int) -> int:
        """The position after the bracket that closes this one."""
        return self.partners.get(opener, len(self.mask) - 1) + 1

    def outer(self, wanted: str, start: int, end: int | None = None) -> Iterator[re.Match[str]]:
        """The matches outside all brackets, up to `end` or to the end of the enclosing ones."""
        search = re.compile(rf"(?P<wanted>{wanted})|[()\[\]{{}}]").search
        while found := search(self.mask, start, len(self.mask) if end is None else end):
            if found["wanted"] is not None:
                yield found
            elif found[0] in ")]}":
                return
            start = self.after(found.start()) if found[0] in "([{" else found.end()


Rewrite = Callable[[Source], Iterable[Edit]]


def rewritten(text: str, masked: Callable[[str], str], rewrites: Iterable[Rewrite]) -> str:
    source = Source(text, masked)
    for rewrite in rewrites:
        if edits := sorted(rewrite(source)):
            source = Source(edited(source.text, edits), masked)
    return source.text


def edited(text: str, edits: Iterable[Edit]) -> str:
    """An edit keeps the line ends that it covers, and the columns too if it is short enough."""
    parts, position = [], 0
    for start, end, new in edits:
        if start >= position:
            blank = filled(text[start:end], " ")
            parts += [text[position:start], new, blank[: len(new)].lstrip(" "), blank[len(new) :]]
            position = end
    return "".join([*parts, text[position:]])


def replacing(pattern: str, new: str = "") -> Rewrite:
    """A rewrite of each match, or of its group `old`, with the brackets that it ends by opening."""
    compiled = re.compile(pattern)
    group: str | int = "old" if "old" in compiled.groupindex else 0

    def rewrite(source: Source) -> Iterator[Edit]:
        for found in compiled.finditer(source.mask):
            start, end = found.span(group)
            if not found[group].endswith("("):
                yield Edit(start, end, found.expand(new))
            elif end - 1 in source.partners:  # code that was cut off must stay broken
                yield Edit(start, source.after(end - 1), found.expand(new))

    return rewrite


def mask_of(hidden: re.Match[str]) -> str:
    """A comment becomes spaces, and anything else a run of its first character."""
    return filled(hidden[0], " " if hidden[0][0] == "/" else hidden[0][0])


def filled(text: str, character: str) -> str:
    return _ON_A_LINE.sub(lambda line: character * len(line[0]), text)
