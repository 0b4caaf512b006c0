"""Helpers for tree-sitter's nodes, for `braced` and the readers that extend it."""

from tree_sitter import Node

COMMENTS = {"comment", "line_comment", "block_comment"}


def preorder(root: Node) -> list[Node]:
    cursor = root.walk()
    nodes = [root]
    for index in range(1, root.descendant_count):
        cursor.goto_descendant(index)
        nodes.append(cursor.node)
    return nodes


def text_of(node: Node) -> str:
    return str(node.text.decode(errors="replace"))
