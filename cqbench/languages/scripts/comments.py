"""Finds the comment that documents a function, and its header without comments, for `braced`."""

import inspect
import re

from tree_sitter import Node

from .syntax_trees import COMMENTS, preorder, text_of

_COMMENT_MARKS = re.compile(r"\A/\*+!?|\*+/\Z|^[ \t]*(?://+!?|\*+(?!/))", re.MULTILINE)
_RULED_LINE = re.compile(r"^[ \t]*[-=*#/_]{4,}[ \t]*$", re.MULTILINE)
_NO_SPECIFICATION = re.compile(r"\{@inheritDoc\}|SPDX-License-Identifier|\bCopyright\b")


def specification(comment: str) -> str | None:
    """The comment's words, unless it has none, is a licence, or refers to another comment."""
    words = inspect.cleandoc(_RULED_LINE.sub("", _COMMENT_MARKS.sub("", comment))).strip()
    return words if re.search(r"\w", words) and not _NO_SPECIFICATION.search(comment) else None


def header_text(function: Node) -> str:
    """A function's header on one line, without comments and leading annotations."""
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


def comment_above(function: Node) -> str:
    """One block comment or a run of line comments, at most a blank line away."""
    comments: list[str] = []
    below, node = function, function.prev_sibling
    while node is not None and node.type in COMMENTS:
        text, before = text_of(node), node.prev_sibling
        gap = below.start_point[0] - node.end_point[0]
        # A comment after code on its line belongs to that code. A preprocessor directive ends
        # in column 0 of the next line, and so does not count.
        trails = before and before.end_point[0] == node.start_point[0] and before.end_point[1]
        if trails or gap > (1 if comments else 2) or (comments and not text.startswith("//")):
            break
        comments.insert(0, text)
        if not text.startswith("//"):
            break
        below, node = node, before
    return "\n".join(comments)
