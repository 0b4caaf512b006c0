"""Fingerprints a sample's statements, for `complexity`. The view `sample_shapes` reads the result.

A statement's shape is what remains without names, literals, comments and layout, and with all
arithmetic as one operand: `total += rate * (n - 1)` and `x = 3` are alike, `x = f(y)` is not.
"""

import re
from collections.abc import Iterable
from functools import cache
from operator import add
from typing import Any
from zlib import crc32

from pygments.token import Comment, Keyword, Literal, Name, Operator

from .lexing import Token

_MOST_SHAPES = 32  # beyond this, the lowest digests are a fair sample of the statements
_DEEPEST_BRACKETS = 16

# An outline is a function with `n` for each operand, `o` for each operator but assignment, its
# keywords in capitals, and its punctuation.
_OPERATOR = re.compile(r"[=!<>]=|[-+*/%&|^~!<>@]")
_CONTINUED_LINE = re.compile(r"(?<=[(\[{,o=])\n+|(?<!\n)\n+(?=[)\]}.o])")
_GROUP = re.compile(r"(?<![n)\]])\(([no]+)\)")  # brackets that are no call's
_SHORTENINGS = [
    (re.compile(pattern), shorter)
    for pattern, shorter in (
        (r"(?<!o)o+=", "="),
        (r"[no]+", "n"),
        (r"(?<=[)\]])n(?![.(\[])", ""),  # arithmetic after a call
        (r"n(?:,n)+(?![.(\[])", "n"),
    )
]


def shape(functions: Iterable[list[Token]]) -> list[int]:
    """A digest of each different statement in the functions' bodies, in ascending order."""
    statements = {each for tokens in functions for each in _statements(_outline(tokens))}
    return sorted(set(map(_digest, statements)))[:_MOST_SHAPES]


def _outline(tokens: list[Token]) -> str:
    marks = [text.upper() if (mark := _mark(kind)) is None else mark for kind, text in tokens]
    text = "".join(marks).replace(" ", "").replace("\t", "").strip()
    # A shift goes first, so that the end of `>>=` does not pass for a comparison.
    text = _OPERATOR.sub("o", text.replace("->", ".").replace("<<", "o").replace(">>", "o"))
    if ";" in text and text.endswith("}"):
        return re.sub(r"[;{}]", "\n", text.replace("\n", ""))
    return _CONTINUED_LINE.sub("", text).replace(";", "\n")


def _statements(outline: str) -> list[str]:
    for _ in range(_DEEPEST_BRACKETS):
        outline, groups = _GROUP.subn("n", outline)
        if not groups:
            break
    for pattern, shorter in _SHORTENINGS:
        outline = pattern.sub(shorter, outline)
    return outline.split()[1:] or [""]  # the task dictates the header


def _digest(statement: str) -> int:
    """Of which marks follow which, so that longer chains and deeper calls make no new shape."""
    pairs = set(map(add, f" {statement}", f"{statement} "))
    return crc32("".join(sorted(pairs)).encode()) >> 1


@cache
def _mark(kind: Any) -> str | None:
    """None for a token that stands for itself."""
    if kind in Comment:
        return ""
    if kind in Operator.Word:
        return "o"
    is_operand = any(kind in each for each in (Name, Literal, Keyword.Type, Keyword.Constant))
    return "n" if is_operand else None
