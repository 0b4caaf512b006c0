"""Java's reader, which the scripts `structure` and `functions` load."""

import re

import tree_sitter_java
from tree_sitter import Node

from ...scripts.braced import BracedReader
from ...scripts.reading import Facts
from . import equivalents
from .wrapping import unwrapped, wrap

# PMD's stack overflows at a depth that depends on what the JVM has compiled so far. A fixed limit
# well below that depth gives every run the same result.
_MAX_DEPTH = 1000
_SUPPRESS_WARNINGS = re.compile(
    r'@(?:java\.lang\.)?SuppressWarnings\s*\((?:[\s\w=,{}]|"[^"\\\n]*")*\)'
)


class LanguageReader(BracedReader):
    grammar = tree_sitter_java.language()
    functions = frozenset({"method_declaration", "constructor_declaration"})
    nesting_keywords = BracedReader.nesting_keywords | {"synchronized"}
    members = BracedReader.members | {"enum_constant", "record_declaration", "interface_body"}
    not_parameters = BracedReader.not_parameters | {"receiver_parameter"}

    def header(self, function: Node) -> tuple[Node, Node] | None:
        name = function.child_by_field_name("name")
        if name.is_missing:  # a constructor outside a class reads as a method with a type only
            name = function.child_by_field_name("type") or name
        return name, function.child_by_field_name("parameters")

    def tree_facts(self, root: Node) -> Facts:
        if _is_deeper(root, _MAX_DEPTH):
            return {"too_deep": f"the syntax tree is deeper than {_MAX_DEPTH:,}"}
        return {}

    def equivalent(self, code: str) -> str:
        return equivalents.equivalent(code)

    def for_lizard(self, code: str) -> str:
        return equivalents.for_lizard(code)

    def sources(self, code: str) -> Facts:
        closes_blind_spots = self.protocol["closes_blind_spots"]
        if closes_blind_spots and equivalents.is_compilation_unit(code):
            lines = unwrapped(code)  # in a class, its types would be judged as inner ones
        else:
            lines = wrap(code, whole_lines=closes_blind_spots)
        text = "".join(f"{line.text}\n" for line in lines)
        for_pmd = text if self.protocol["honors_markers"] else _without_markers(text)
        return {
            "for_defects": equivalents.for_pmd(for_pmd) if closes_blind_spots else for_pmd,
            "is_balanced": closes_blind_spots and equivalents.is_balanced(code),
            "for_semgrep": text,
            "origins": [(line.number, line.shift) for line in lines],
        }


def _without_markers(text: str) -> str:
    """Blank out `@SuppressWarnings`: some rules skip annotated code and report nothing at all."""
    return _SUPPRESS_WARNINGS.sub(lambda marker: re.sub(r"\S", " ", marker[0]), text)


def _is_deeper(root: Node, limit: int) -> bool:
    level = [root]
    for levels_left in range(limit, 0, -1):
        large = (node for node in level if node.descendant_count > levels_left)
        level = [child for node in large for child in node.children]
        if not level:
            return False
    return True
