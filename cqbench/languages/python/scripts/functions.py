"""Finds signatures and documented functions in Python source, for the reader."""

import ast
import io
import tokenize
from collections.abc import Iterator
from typing import Any

from .structure import Function, python_structure

_DEPTH = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


def first_signature(code: str, protocol: dict[str, Any]) -> dict[str, Any]:
    """Empty if the code does not parse or has no function."""
    definitions = python_structure(code, protocol)["definitions"]
    if not definitions:
        return {}
    function = next(node for node in ast.walk(ast.parse(code)) if isinstance(node, Function))
    text = _header(ast.get_source_segment(code, function) or "")
    return {"text": text, "name": function.name, "arity": definitions[0]["arity"]}


def documented(text: str) -> dict[int, tuple[str, str]]:
    """By line: each function's or method's docstring, and its code without that."""
    lines = text.encode().splitlines(keepends=True)
    return {
        function.lineno: (docstring, _standing_alone(function, lines))
        for function in _outermost(ast.parse(text))
        if (docstring := (ast.get_docstring(function) or "").strip())
    }


def _header(function: str) -> str:
    """Up to the first colon outside brackets."""
    lines, depth = io.StringIO(function, newline="").readlines(), 0
    for token in tokenize.generate_tokens((line.rstrip("\r\n") + "\n" for line in lines).__next__):
        if token.type == tokenize.OP:
            depth += _DEPTH.get(token.string, 0)
            if token.string == ":" and not depth:
                row, column = token.start
                return ("".join(lines[: row - 1]) + lines[row - 1][:column]).rstrip()
    return function


def _outermost(parent: ast.AST) -> Iterator[Function]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function):
            yield node
        elif not isinstance(node, ast.expr):
            yield from _outermost(node)


def _standing_alone(function: Function, lines: list[bytes]) -> str:
    """Without decorators, docstring and the indentation of its class."""
    docstring, *rest = function.body
    in_strings = {
        number
        for node in ast.walk(function)
        if isinstance(node, (ast.Constant, ast.JoinedStr))
        for number in range(node.lineno + 1, (node.end_lineno or 0) + 1)
    }
    indent = lines[function.lineno - 1][: function.col_offset]
    own = {n: lines[n - 1] for n in range(function.lineno, (function.end_lineno or 0) + 1)}
    first, last = docstring.lineno, docstring.end_lineno or 0
    before = own[first][: docstring.col_offset]
    after = own[last][docstring.end_col_offset :].lstrip(b"; \t")
    for number in range(first, last + 1):
        del own[number]
    if not rest or rest[0].lineno == last:
        own[first] = before + (after if rest else b"pass")
    return (
        b"".join(own[n] if n in in_strings else own[n].removeprefix(indent) for n in sorted(own))
        .decode()
        .rstrip()
    )
