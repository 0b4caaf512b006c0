"""Role tokens from a tree-sitter grammar. A language's `scripts/roles.py` fills in the tables."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Language, Parser

from .syntax_trees import COMMENTS, text_of

# Where a node stands: its parent's type, and its field there if the grammar names one.
Place = tuple[str, str | None]


@dataclass(frozen=True)
class TreeRoles:
    grammar: object  # what the grammar's package returns from `language()`
    fixed: Mapping[str, str]  # by node type: the one token for the node and all that is in it
    names: Mapping[str, str]  # by node type: a name's role, where `places` gives it none
    places: Mapping[Place, str]  # the role of a name that stands there
    passing: Collection[Place]  # a name that stands there has the role of its parent's place
    after: Mapping[str, str] = field(default_factory=dict)  # a name's role, by the token before
    # By node type, where one type serves keywords and names alike: the texts that are keywords.
    keywords: Mapping[str, Collection[str]] = field(default_factory=dict)

    def __call__(self, code: str) -> list[str] | None:
        """None if the tree has an error or a brace is never closed. Any other leaf is its type."""
        cursor = self._parser.parse(code.encode()).walk()
        fixed, names, keywords = self.fixed, self.names, self.keywords
        tokens: list[str] = []
        parents: list[str] = []
        roles: list[str | None] = []  # of each parent's own place
        while True:
            node = cursor.node
            kind = node.type
            role = None
            if parents and node.is_named:
                place = parents[-1], cursor.field_name
                role = roles[-1] if place in self.passing else self.places.get(place)
            if kind == "ERROR":
                return None
            if kind in keywords and (text := text_of(node)) in keywords[kind]:
                tokens.append(text)
            elif kind in fixed:
                tokens.append(fixed[kind])
            elif cursor.goto_first_child():
                parents.append(kind)
                roles.append(role)
                continue
            elif node.is_missing:
                if kind == "}":
                    return None
            elif kind in names:
                tokens.append(role or (tokens and self.after.get(tokens[-1])) or names[kind])
            elif parents and kind not in COMMENTS and not kind.isspace():
                tokens.append(kind)
            while not cursor.goto_next_sibling():
                if not cursor.goto_parent():
                    return tokens
                parents.pop()
                roles.pop()

    @cached_property
    def _parser(self) -> Parser:
        return Parser(Language(self.grammar))
