"""Finds a Python sample's functions and measures them with `ast`, for the reader."""

import ast
import re
import tokenize
from typing import Any

from ....runtime.scripts.serving import describe
from ...scripts.stubs import NOT_IMPLEMENTED, STUB_WORD
from .blind_spots import blind_spots
from .tokens import python_tokens

Function = ast.FunctionDef | ast.AsyncFunctionDef
_ABSTRACT = re.compile(r"abstract\w+|overload|Protocol|ABC")
_UNCOUNTED = {
    tokenize.COMMENT,
    tokenize.NL,
    tokenize.NEWLINE,
    tokenize.INDENT,
    tokenize.DEDENT,
    tokenize.ENCODING,
    tokenize.ENDMARKER,
}


def python_structure(code: str, protocol: dict[str, Any]) -> dict[str, Any]:
    facts = {"token_count": _token_count(code), "definitions": []}
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError) as error:
        return {**facts, "parseable": False, "has_tree": False, "diagnostics": [describe(error)]}
    lines = code.encode().splitlines(keepends=True)
    nodes = _nodes(tree)
    declared = _declared_only(nodes)
    definitions = [
        _definition(node, lines, protocol["reads_declarations"])
        | {"may_be_empty": node in declared or node.name == "__init__"}
        for node in nodes
        if isinstance(node, Function)
    ]
    return {
        **facts,
        "parseable": True,
        "has_tree": True,
        "definitions": definitions,
        "has_statements": bool(definitions) or _has_statements(nodes),
        "diagnostics": [],
        "unseen": blind_spots(code, nodes) if protocol["closes_blind_spots"] else [],
    }


def has_docstring(body: list[ast.stmt]) -> bool:
    return bool(body) and isinstance(_constant_of(body[0]), str)


def _token_count(code: str) -> int:
    tokens = python_tokens(code)
    if tokens is None:
        return len(re.findall(r"\w+|[^\w\s]", code))
    return sum(kind not in _UNCOUNTED for kind, _ in tokens)


def _nodes(root: ast.AST) -> list[ast.AST]:
    """What `ast.walk` yields, in its order, at a third of its cost."""
    nodes = [root]
    for node in nodes:
        for field in node._fields:
            child = getattr(node, field, None)
            if isinstance(child, ast.AST):
                nodes.append(child)
            elif isinstance(child, list):
                nodes += [item for item in child if isinstance(item, ast.AST)]
    return nodes


def _declared_only(nodes: list[ast.AST]) -> set[ast.AST]:
    """The functions that are marked as having their bodies elsewhere."""

    def is_marked(marks: list[ast.expr]) -> bool:
        return any(
            _ABSTRACT.fullmatch(getattr(node, "id", None) or getattr(node, "attr", ""))
            for mark in marks
            for node in _nodes(mark)
        )

    declared: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.ClassDef) and is_marked(node.bases):
            declared.update(node.body)
        elif isinstance(node, Function) and is_marked(node.decorator_list):
            declared.add(node)
    return declared


def _has_statements(nodes: list[ast.AST]) -> bool:
    """Words such as `Answer: yes` or `this is impossible` parse too, and do nothing."""
    raised = {node.exc for node in nodes if isinstance(node, ast.Raise)}
    return any(
        (isinstance(node, ast.Call | ast.Assign | ast.AugAssign) and node not in raised)
        or (isinstance(node, ast.AnnAssign) and (node.value or node.col_offset))
        for node in nodes
    )


def _definition(function: Function, lines: list[bytes], reads_declarations: bool) -> dict[str, Any]:
    body, source = function.body, _source(function, lines)
    if reads_declarations and has_docstring(body):
        body, source = body[1:], source.replace(_source(body[0], lines), "", 1)
    only = body[0] if len(body) == 1 else None
    constant = isinstance(only, ast.Return) and isinstance(only.value, ast.Constant | None)
    short = len(body) <= 2 and not (reads_declarations and any(map(_holds_statements, body)))
    stub = (
        not body
        or (only is not None and _is_placeholder(only, lines))
        or (short and not constant and bool(STUB_WORD.search(source)))
    )
    nodes = _nodes(function)
    arguments = function.args
    return {
        "names": [function.name],
        "arity": len(arguments.posonlyargs) + len(arguments.args) + len(arguments.kwonlyargs),
        "ast_node_count": len(nodes),
        "statement_count": sum(isinstance(node, ast.stmt) for node in nodes) - 1,
        "explicit_stub": stub,
        "constant_noop_only": constant,
    }


def _is_placeholder(statement: ast.stmt, lines: list[bytes]) -> bool:
    if isinstance(statement, ast.Raise):
        return bool(NOT_IMPLEMENTED.search(_source(statement, lines)))
    value = _constant_of(statement)
    if isinstance(value, str):
        return bool(STUB_WORD.search(value))
    return value is ... or isinstance(statement, ast.Pass)


def _constant_of(statement: ast.stmt) -> object:
    if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant):
        return statement.value.value
    return None


def _holds_statements(statement: ast.stmt) -> bool:
    return hasattr(statement, "body") or isinstance(statement, ast.Match)


def _source(node: ast.stmt, lines: list[bytes]) -> str:
    """As `ast.get_source_segment`, which splits the whole text again on every call."""
    own = lines[node.lineno - 1 : node.end_lineno]
    own[-1] = own[-1][: node.end_col_offset]
    return b"".join(own)[node.col_offset :].decode()
