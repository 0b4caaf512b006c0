"""Takes out of a C file the parts that do not compile, for `ClangTidy`.

After one error anywhere in a file, clang explores no path in it and drops some warnings. So the
functions that have no error of their own are analyzed again, without the broken parts.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cqbench.languages.c.scripts.masking import masked
from cqbench.languages.scripts.rewriting import LINE_END, Edit, Source, edited

_DIRECTIVE_LINE = re.compile(r"#+")
_PIECE_MARK = re.compile(r"[;({]")
_BETWEEN_DIRECTIVES = re.compile(r"[^#]+")


class Position(NamedTuple):
    line: int
    column: int  # in bytes


class _Piece(NamedTuple):
    """A declaration or a function, with the space before it."""

    start: int
    end: int
    parameters: int | None = None  # where a function's parameter list opens
    body: int | None = None


def without_errors(code: str, errors: Collection[Position]) -> str | None:
    """The code, line for line, less what has these errors. None if no function would be left."""
    source = Source(code, masked)
    starts = [0, *(end.end() for end in LINE_END.finditer(code))]
    pieces = list(_pieces(source))
    piece_starts = [piece.start for piece in pieces]
    edits: set[Edit] = set()
    broken: dict[_Piece, int] = {}
    for line, column in sorted(errors):
        start = starts[min(line, len(starts)) - 1]
        if directive := _DIRECTIVE_LINE.match(source.mask, start):
            edits.add(Edit(*directive.span()))
        else:
            before = code[start : start + column].encode()[: column - 1]
            offset = start + len(before.decode(errors="ignore"))
            broken.setdefault(pieces[bisect_right(piece_starts, offset) - 1], offset)
    functions = {piece for piece in pieces if piece.body is not None}
    for piece, offset in broken.items():
        line_end = starts[min(bisect_right(starts, offset), len(starts) - 1)]
        if piece.parameters and offset < line_end <= _start_of_type(source, starts, piece):
            edits.update(_blanks(source, piece.start, line_end))  # it lacks its `;`
            continue
        if rivals := _rival_declarations(source, pieces, piece, offset):
            edits.update(edit for each in rivals for edit in _blanks(source, each.start, each.end))
            continue
        functions.discard(piece)
        if piece.body is not None and offset > piece.body:
            edits.add(Edit(piece.body, piece.body + 1, ";"))  # others may call it
            edits.update(_blanks(source, piece.body + 1, piece.end))
        else:
            edits.update(_blanks(source, piece.start, piece.end))
    return edited(code, sorted(edits)) if functions else None


def _pieces(source: Source) -> Iterator[_Piece]:
    start = position = 0
    parameters = None
    while mark := _PIECE_MARK.search(source.mask, position):
        at = mark.start()
        position = mark.end() if mark[0] == ";" else source.after(at)
        if mark[0] == "(" and at not in source.partners:
            position = mark.end()
        elif mark[0] == "(":
            parameters = at
        elif mark[0] == ";":
            yield _Piece(start, position)
            start, parameters = position, None
        elif (head := source.mask[start:at].rstrip("# \t\r\n")).endswith(")") or not head:
            yield _Piece(start, position, parameters, at)  # an old-style body has no head here
            start, parameters = position, None
    yield _Piece(start, len(source.mask))


def _rival_declarations(
    source: Source, pieces: list[_Piece], function: _Piece, error: int
) -> list[_Piece]:
    """An error at a function's name may be the fault of an earlier declaration of that name."""
    name = source.mask[error : function.parameters or 0].strip()
    if not name.isidentifier():
        return []
    mentions = re.compile(rf"\b{name}\b").finditer(source.mask, 0, function.start)
    found = (pieces[bisect_right(pieces, m.start(), key=lambda p: p.start) - 1] for m in mentions)
    return [piece for piece in found if piece.body is None]


def _start_of_type(source: Source, starts: list[int], function: _Piece) -> int:
    """Where the line of a function's return type starts: that of its name, or the one before."""
    assert function.parameters
    line = bisect_right(starts, function.parameters) - 1
    has_type = re.search(r"\w[\s*]+\w", source.mask[starts[line] : function.parameters])
    return starts[line if has_type else max(0, line - 1)]


def _blanks(source: Source, start: int, end: int) -> Iterator[Edit]:
    """Directives stay, since they hold for the rest of the file."""
    return (Edit(*text.span()) for text in _BETWEEN_DIRECTIVES.finditer(source.mask, start, end))
