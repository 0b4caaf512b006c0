"""Structure of a Java or C sample, by tree-sitter."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from typing import Any

import tree_sitter_c
import tree_sitter_java
from tree_sitter import Language, Node, Parser

from .stubs import NOT_IMPLEMENTED, STUB_WORD

FUNCTIONS = {"function_definition", "method_declaration", "constructor_declaration"}
COMMENTS = {"comment", "line_comment", "block_comment"}
_BRANCHES = {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"}
# Where PMD's stack overflows depends on what the JVM has compiled so far. This is well short of it.
_MAX_JAVA_DEPTH = 1000
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_CALLED_NAME = re.compile(r"(?<![\w$])([\w$]+)\s*\(")
_CONSTANT = re.compile(
    r'return\s+(?:null|NULL|nullptr|true|false|-?\d+(?:\.\d+)?|"(?:\\.|[^"\\])*")\s*;'
)


def braced_structure(
    language: str, code: str, seen_lines: list[int] | None, protocol: dict[str, Any]
) -> dict[str, Any]:
    """`seen_lines` are those that the C preprocessor lets through, if it may drop any."""
    source = code.encode()
    root = parser_for(language).parse(source).root_node
    nodes = preorder(root)
    kinds = [node.type for node in nodes]

    diagnostics = []
    if "ERROR" in kinds:
        diagnostics.append("tree-sitter parse contains ERROR nodes")
    elif protocol["rejects_broken_code"] and any(
        node.is_missing for node, kind in zip(nodes, kinds, strict=True) if kind == "}"
    ):
        diagnostics.append("a brace is never closed")

    is_seen = _seen_test(source, seen_lines)
    definitions = []
    for index, kind in enumerate(kinds):
        if kind not in FUNCTIONS:
            continue
        node = nodes[index]
        found = as_declared(node, is_seen) if protocol["reads_declarations"] else _as_text(node)
        if found:
            own = kinds[index : index + node.descendant_count]
            counts = {"ast_node_count": len(own), "statement_count": sum(map(_is_statement, own))}
            definitions.append(found | counts)
    facts = {"parseable": not diagnostics, "definitions": definitions, "diagnostics": diagnostics}
    if language == "java" and _is_deeper(root, _MAX_JAVA_DEPTH):
        facts["too_deep"] = f"the syntax tree is deeper than {_MAX_JAVA_DEPTH:,}"
    return facts


def _is_deeper(root: Node, limit: int) -> bool:
    level = [root]
    for levels_left in range(limit, 0, -1):
        large = (node for node in level if node.descendant_count > levels_left)
        level = [child for node in large for child in node.children]
        if not level:
            return False
    return True


@cache
def parser_for(language: str) -> Parser:
    grammar = tree_sitter_c if language == "c" else tree_sitter_java
    return Parser(Language(grammar.language()))


def preorder(root: Node) -> list[Node]:
    cursor = root.walk()
    nodes = [root]
    for index in range(1, root.descendant_count):
        cursor.goto_descendant(index)
        nodes.append(cursor.node)
    return nodes


@cache
def _is_statement(kind: str) -> bool:
    return kind.endswith(("statement", "declaration"))


def text_of(node: Node) -> str:
    return str(node.text.decode(errors="replace"))


def _seen_test(source: bytes, seen_lines: list[int] | None) -> Callable[[Node], bool]:
    if seen_lines is None:
        return lambda _: True
    seen = set(seen_lines)
    starts = [0, *(end.end() for end in re.finditer(rb"\r\n?|\n", source))]
    return lambda node: bisect_right(starts, node.start_byte) in seen


def _body_flags(body: str, *, marks_count: bool) -> dict[str, bool]:
    body = _COMMENT.sub("", body).strip()
    stub = not body or (
        marks_count and bool(STUB_WORD.search(body) or NOT_IMPLEMENTED.search(body))
    )
    return {
        "explicit_stub": stub,
        "constant_noop_only": not stub and bool(_CONSTANT.fullmatch(body)),
    }


def _as_text(function: Node) -> dict[str, Any]:
    """The published reading: whatever the function's text calls can pass for its name."""
    text = text_of(function)
    header, brace, rest = text.partition("{")
    parameters = header.partition("(")[2].rpartition(")")[0].strip()
    body = rest[:-1] if brace and rest.endswith("}") else ""
    names = set(_CALLED_NAME.findall(text))
    return {
        "names": sorted(names | {name.rpartition("$")[2] for name in names}),
        "arity": 0 if parameters in ("", "void") else parameters.count(",") + 1,
        **_body_flags(body, marks_count=True),
    }


def as_declared(function: Node, is_seen: Callable[[Node], bool]) -> dict[str, Any] | None:
    body = function.child_by_field_name("body")
    header = (
        _c_header(function) if function.type == "function_definition" else _java_header(function)
    )
    if body is None or header is None or not is_seen(body):
        return None
    statements = _statements(body)
    if statements and not any(map(is_seen, statements)):
        return None
    name, parameters = header
    listed = [
        text_of(parameter)
        for parameter in parameters.named_children
        if parameter.type not in {*COMMENTS, "receiver_parameter", "ERROR"}
    ]
    short = len(statements) <= 2 and not any(map(_holds_statements, statements))
    return {
        "names": [text_of(name)],
        "arity": 0 if listed == ["void"] else len(listed),
        **_body_flags("\n".join(map(text_of, statements)), marks_count=short),
    }


def _java_header(function: Node) -> tuple[Node, Node] | None:
    name = function.child_by_field_name("name")
    if name.is_missing:  # a constructor outside a class reads as a method with a type only
        name = function.child_by_field_name("type") or name
    return name, function.child_by_field_name("parameters")


def _c_header(function: Node) -> tuple[Node, Node] | None:
    """The name, and the parameter list nearest to it: a function may return another."""
    declarator = node = function.child_by_field_name("declarator")
    parameters = None
    while node is not None and node.type != "identifier":
        if node.type == "function_declarator":
            parameters = node.child_by_field_name("parameters")
        inner = (
            child
            for child in node.named_children
            if child.type.endswith(("declarator", "identifier"))
        )
        node = node.child_by_field_name("declarator") or next(inner, None)
    if node is not None and parameters is not None:
        return node, parameters
    at_top = function.parent.type != "compound_statement"
    if at_top and declarator is not None and declarator.type == "parenthesized_declarator":
        return function.child_by_field_name("type"), declarator  # no return type was given
    return None


def _statements(block: Node) -> list[Node]:
    """A block's own statements, those in preprocessor branches too, but none under `#if 0`."""
    condition = block.child_by_field_name("condition") or block.child_by_field_name("name")
    children = [child for child in block.named_children if child != condition]
    if condition is not None and text_of(condition) == "0":
        children = list(filter(None, [block.child_by_field_name("alternative")]))
    statements = []
    for child in children:
        if child.type in _BRANCHES:
            statements += _statements(child)
        elif child.type not in COMMENTS and not child.type.startswith("preproc_"):
            statements.append(child)
    return statements or [child for child in block.children if child.type == ";"]


def _holds_statements(statement: Node) -> bool:
    return any(_is_statement(node.type) for node in preorder(statement)[1:])
