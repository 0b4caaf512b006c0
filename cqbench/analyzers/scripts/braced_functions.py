"""Signatures and documented functions of Java and C source."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from tree_sitter import Node

from .braced_structure import COMMENTS, FUNCTIONS, as_declared, parser_for, preorder, text_of

_COMMENT_MARKS = re.compile(r"\A/\*+!?|\*+/\Z|^[ \t]*(?://+!?|\*+(?!/))", re.MULTILINE)
_RULED_LINE = re.compile(r"^[ \t]*[-=*#/_]{4,}[ \t]*$", re.MULTILINE)
_NO_SPECIFICATION = re.compile(r"\{@inheritDoc\}|SPDX-License-Identifier|\bCopyright\b")


def first_signature(language: str, code: str) -> dict[str, Any]:
    """Empty if there is no function with a body."""
    for function, declared in _outermost(parser_for(language).parse(code.encode()).root_node):
        return {"text": _header(function), "name": declared["names"][0], "arity": declared["arity"]}
    return {}


def documented(language: str, text: str) -> dict[int, tuple[str, str]]:
    """By line: the comment above each function, and its code."""
    found = {}
    for function, _ in _outermost(parser_for(language).parse(text.encode()).root_node):
        comment = _comment_above(function)
        docstring = inspect.cleandoc(_RULED_LINE.sub("", _COMMENT_MARKS.sub("", comment))).strip()
        is_documentation = language == "c" or comment.startswith("/**")
        if (
            is_documentation
            and re.search(r"\w", docstring)
            and not _NO_SPECIFICATION.search(comment)
        ):
            row, column = function.start_point
            code = re.sub(rf"\n[ \t]{{0,{column}}}", "\n", text_of(function))
            found[row + 1] = docstring, code
    return found


def _outermost(root: Node) -> Iterator[tuple[Node, dict[str, Any]]]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in FUNCTIONS and (declared := as_declared(node, lambda _: True)):
            yield node, declared
        else:
            waiting += reversed(node.named_children)


def _header(function: Node) -> str:
    """On one line, without comments and leading annotations."""
    body = function.child_by_field_name("body")
    source = bytearray(function.text[: body.start_byte - function.start_byte])
    first = function.children[0]
    unwanted = []
    for modifier in first.children if first.type == "modifiers" else ():
        if not modifier.type.endswith(("annotation", "comment")):
            break
        unwanted.append(modifier)
    for child in function.children:
        if child != body:
            unwanted += [node for node in preorder(child) if node.type in COMMENTS]
    for node in unwanted:
        start, end = (at - function.start_byte for at in node.byte_range)
        source[start:end] = b" " * (end - start)
    return " ".join(source.decode(errors="replace").split())


def _comment_above(function: Node) -> str:
    """One block comment or a run of line comments, at most a blank line away."""
    comments: list[str] = []
    below, node = function, function.prev_sibling
    while node is not None and node.type in COMMENTS:
        text, before = text_of(node), node.prev_sibling
        gap = below.start_point[0] - node.end_point[0]
        # A directive ends at the start of the next line; other code there owns the comment.
        trails = before and before.end_point[0] == node.start_point[0] and before.end_point[1]
        if trails or gap > (1 if comments else 2) or (comments and not text.startswith("//")):
            break
        comments.insert(0, text)
        if not text.startswith("//"):
            break
        below, node = node, before
    return "\n".join(comments)
