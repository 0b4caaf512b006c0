"""Python's role tokens, for the script `tokens`: `tokenize` finds them, and `ast` their roles."""

import ast
import builtins
import io
import keyword
import tokenize
from collections.abc import Iterator
from typing import Any

from ...scripts import roles
from .structure import has_docstring

Position = tuple[int, int]

_KEYWORDS = frozenset(keyword.kwlist)
_BUILTINS = frozenset(dir(builtins))
_LAYOUT = {tokenize.INDENT: "INDENT", tokenize.DEDENT: "DEDENT", tokenize.NEWLINE: "NEWLINE"}
_BY_KIND = {tokenize.NUMBER: roles.NUMBER, tokenize.STRING: roles.STRING, **_LAYOUT}
_BEFORE_STATEMENTS = {*_LAYOUT.values(), ";", ":"}
# The tree has no node for the name after these keywords.
_INTRODUCED = {
    "def": roles.FUNCTION,
    "class": roles.CLASS,
    "import": roles.MODULE,
    "from": roles.MODULE,
}
# The role of a name in these fields of a node. It reaches into subscripts, unions and tuples.
_BY_FIELD = {
    "func": roles.FUNCTION,
    "decorator_list": roles.ANNOTATION,
    "annotation": roles.TYPE,
    "returns": roles.TYPE,
    "bases": roles.TYPE,
    "type": roles.TYPE,  # of `except`
    "cls": roles.TYPE,  # of a class pattern
    "bound": roles.TYPE,  # of a type parameter
    "name": roles.TYPE,  # of a type alias; any other `name` is no node
}
_PARTS_OF_TYPES = (ast.Subscript, ast.BinOp, ast.Tuple, ast.List, ast.Attribute)
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_TYPE_PARAMETER = getattr(ast, "type_param", ())
# `ast` counts columns in bytes and `tokenize` in characters. With a letter a byte, they agree.
_TO_ASCII = bytes(range(128)) + b"z" * 128
_FSTRING_DEPTH = {
    getattr(tokenize, "FSTRING_START", None): 1,
    getattr(tokenize, "FSTRING_END", None): -1,
}


def role_tokens(code: str) -> list[str] | None:
    """None if the code does not parse."""
    try:
        return _tokens(code, _Names(ast.parse(code)))
    except (SyntaxError, ValueError, tokenize.TokenError):
        return None


class _Names:
    """What the tree says of the names in it, and where its docstrings are."""

    def __init__(self, tree: ast.Module) -> None:
        self.used: dict[Position, str] = {}  # the roles of bare names, by their ends
        self.members: dict[Position, str] = {}  # of the names after a dot, by their ends
        self.declared: dict[Position, str] = {}  # of parameters, by their starts
        self.docstrings: dict[Position, Position] = {}  # their ends, by their starts
        self.bound: set[object] = set()  # a builtin's name that the code binds is like any other
        nodes: list[tuple[Any, str | None]] = [(tree, None)]
        for node, role in nodes:
            kind = type(node)
            if kind is ast.Name:
                self.used[node.end_lineno, node.end_col_offset] = role or roles.VARIABLE
                if type(node.ctx) is ast.Store:
                    self.bound.add(node.id)
            elif kind is not ast.Constant and kind is not ast.JoinedStr:
                self._note(node, role)
                passed = role if role == roles.TYPE and kind in _PARTS_OF_TYPES else None
                for field in node._fields:
                    child = getattr(node, field)
                    own = role if field == "func" and role == roles.ANNOTATION else None
                    own = own or _BY_FIELD.get(field, passed)
                    if type(child) is list:
                        nodes += [(item, own) for item in child if isinstance(item, ast.AST)]
                    elif field != "ctx" and isinstance(child, ast.AST):
                        nodes.append((child, own))

    def _note(self, node: Any, role: str | None) -> None:
        kind = type(node)
        self.bound.add(getattr(node, "asname", None) or getattr(node, "name", None))
        if kind is ast.Attribute:
            self.members[node.end_lineno, node.end_col_offset] = role or roles.ATTRIBUTE
        elif kind is ast.keyword or kind is ast.arg:
            self.declared[node.lineno, node.col_offset] = roles.PARAMETER
            if kind is ast.arg:
                self.bound.add(node.arg)
        elif kind in _DOCUMENTED:
            if has_docstring(node.body):
                first = node.body[0]
                end = first.end_lineno, first.end_col_offset
                self.docstrings[first.lineno, first.col_offset] = end
        elif isinstance(node, _TYPE_PARAMETER):
            self.declared[node.lineno, node.col_offset] = roles.TYPE
            if "bound" not in node._fields:  # its name comes after stars
                self.members[node.end_lineno, node.end_col_offset] = roles.TYPE


def _tokens(code: str, names: _Names) -> list[str]:
    tokens: list[str] = []
    last_keyword = ""
    kept_builtins = _BUILTINS - names.bound
    for kind, text, start, end in _leaves(code, names.docstrings):
        if kind != tokenize.NAME:
            tokens.append(_BY_KIND.get(kind, text))
        elif end in names.used:
            tokens.append(text if text in kept_builtins else names.used[end])
        elif role := names.members.get(end) or names.declared.get(start):
            tokens.append(role)
        elif text in _KEYWORDS or (
            text in ("match", "case", "type") and (not tokens or tokens[-1] in _BEFORE_STATEMENTS)
        ):
            tokens.append(text)
            last_keyword = last_keyword if text == "as" else text
        else:
            tokens.append(_INTRODUCED.get(last_keyword, roles.VARIABLE))
    return tokens


def _leaves(
    code: str, docstrings: dict[Position, Position]
) -> Iterator[tuple[int, str, Position, Position]]:
    """Tokens without comments, blank lines and docstrings, and with an f-string as one."""
    lines = io.StringIO(code.encode().translate(_TO_ASCII).decode(), newline=None)
    open_fstrings = 0
    docstring_end = None
    for kind, text, start, end, _ in tokenize.generate_tokens(lines.readline):
        if kind in _FSTRING_DEPTH:
            open_fstrings += _FSTRING_DEPTH[kind]
            kind = tokenize.STRING
        if open_fstrings or kind in (tokenize.COMMENT, tokenize.NL, tokenize.ENDMARKER):
            continue
        if docstring_end:
            if start >= docstring_end:  # this token ends the docstring's statement
                docstring_end = None
        elif start in docstrings and kind not in _LAYOUT:
            docstring_end = docstrings[start]
        else:
            yield kind, text, start, end
