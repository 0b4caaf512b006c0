"""C's reader, which the scripts `structure` and `functions` load."""

import tree_sitter_c
from tree_sitter import Node

from ...scripts.braced import BracedReader
from ...scripts.reading import Facts
from ...scripts.syntax_trees import COMMENTS, text_of
from .edits import confine_includes, disarm, has_conditionals, needs_expanding
from .equivalents import equivalent

_BRANCHES = {"preproc_if", "preproc_ifdef", "preproc_elif", "preproc_elifdef", "preproc_else"}


class LanguageReader(BracedReader):
    grammar = tree_sitter_c.language()
    functions = frozenset({"function_definition"})
    members = BracedReader.members | {"enumerator"}
    documentation_mark = ""  # C has no comments of a special kind for documentation

    def header(self, function: Node) -> tuple[Node, Node] | None:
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

    def statements(self, block: Node) -> list[Node]:
        """A block's own statements, those in preprocessor branches too, but none under `#if 0`."""
        condition = block.child_by_field_name("condition") or block.child_by_field_name("name")
        children = [child for child in block.named_children if child != condition]
        if condition is not None and text_of(condition) == "0":
            children = list(filter(None, [block.child_by_field_name("alternative")]))
        statements = []
        for child in children:
            if child.type in _BRANCHES:
                statements += self.statements(child)
            elif child.type not in COMMENTS and not child.type.startswith("preproc_"):
                statements.append(child)
        return statements or [child for child in block.children if child.type == ";"]

    def tree_facts(self, root: Node) -> Facts:
        # An old-style definition that returns a pointer reads as declarations and a bare block.
        is_misread = any(child.type == "compound_statement" for child in root.children)
        return {"has_error": True} if is_misread else {}

    def equivalent(self, code: str) -> str:
        return equivalent(code)

    def sources(self, code: str) -> Facts:
        disarmed = code if self.protocol["honors_markers"] else disarm(code)
        return {"for_defects": confine_includes(disarmed)}

    def to_preprocess(self, code: str) -> str | None:
        may_hide = not self.protocol["honors_markers"] and (
            has_conditionals(code) or needs_expanding(code)
        )
        return self.sources(code)["for_defects"] if may_hide else None
