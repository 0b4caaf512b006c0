"""A reader for languages with braces, by tree-sitter. Such a language's own reader extends it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterator
from functools import cache, cached_property

from tree_sitter import Language, Node, Parser

from .comments import comment_above, header_text, specification
from .lexing import Token
from .nesting import brace_nesting
from .reading import Facts, Reader
from .stubs import NOT_IMPLEMENTED, STUB_WORD
from .syntax_trees import COMMENTS, preorder, text_of

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_CALLED_NAME = re.compile(r"(?<![\w$])([\w$]+)\s*\(")
_CONSTANT = re.compile(
    r'return\s+(?:null|NULL|nullptr|true|false|-?\d+(?:\.\d+)?|"(?:\\.|[^"\\])*")\s*;'
)


class BracedReader(Reader):
    grammar: object  # what the grammar's package returns from `language()`
    functions: Collection[str]  # the node types of functions
    nesting_keywords = frozenset({"if", "for", "while", "switch", "do", "try", "catch"})
    documentation_mark = "/**"  # how a comment starts if it documents a function
    members = frozenset({"field_declaration"})  # node types by which a type has some content
    not_parameters = frozenset({*COMMENTS, "ERROR"})  # node types that add nothing to the arity

    def header(self, function: Node) -> tuple[Node, Node] | None:
        """The nodes of a function's name and of its parameter list."""
        return function.child_by_field_name("name"), function.child_by_field_name("parameters")

    def statements(self, block: Node) -> list[Node]:
        """A block's own statements."""
        statements = [child for child in block.named_children if child.type not in COMMENTS]
        return statements or [child for child in block.children if child.type == ";"]

    def tree_facts(self, root: Node) -> Facts:
        """Further facts from the syntax tree, for the language's own needs."""
        return {}

    def structure(self, code: str, seen_lines: list[int] | None) -> Facts:
        source = code.encode()
        root = self._parser.parse(source).root_node
        nodes = preorder(root)
        kinds = [node.type for node in nodes]

        diagnostics = []
        if "ERROR" in kinds:
            diagnostics.append("tree-sitter parse contains ERROR nodes")
        elif self.protocol["rejects_broken_code"] and any(
            node.is_missing for node, kind in zip(nodes, kinds, strict=True) if kind == "}"
        ):
            diagnostics.append("a brace is never closed")

        is_seen, by_declaration = (
            _seen_test(source, seen_lines),
            self.protocol["reads_declarations"],
        )
        definitions = []
        for index, kind in enumerate(kinds):
            if kind not in self.functions:
                continue
            node = nodes[index]
            if found := self._as_declared(node, is_seen) if by_declaration else _as_text(node):
                own = kinds[index : index + node.descendant_count]
                counts = {
                    "ast_node_count": len(own),
                    "statement_count": sum(map(_is_statement, own)),
                }
                definitions.append(found | counts | {"may_be_empty": "constructor" in kind})
        return {
            "parseable": not diagnostics,
            "has_tree": True,
            "has_error": root.has_error,
            "refused": bool(diagnostics)
            and "\0" in code,  # compilers skip a NUL, but it is no code
            "definitions": definitions,
            "has_statements": bool(definitions) or not self.members.isdisjoint(kinds),
            "diagnostics": diagnostics,
            **self.tree_facts(root),
        }

    def nesting(self, snippet: str, tokens: list[Token]) -> int:
        return brace_nesting(self.nesting_keywords, tokens)

    def first_signature(self, code: str) -> Facts:
        for function, declared in self._outermost(code):
            [name] = declared["names"]
            return {"text": header_text(function), "name": name, "arity": declared["arity"]}
        return {}

    def documented(self, text: str) -> dict[int, tuple[str, str]]:
        found = {}
        for function, _ in self._outermost(text):
            comment = comment_above(function)
            if comment.startswith(self.documentation_mark) and (words := specification(comment)):
                row, column = function.start_point
                found[row + 1] = words, re.sub(rf"\n[ \t]{{0,{column}}}", "\n", text_of(function))
        return found

    @cached_property
    def _parser(self) -> Parser:
        return Parser(Language(self.grammar))

    def _outermost(self, text: str) -> Iterator[tuple[Node, Facts]]:
        waiting = [self._parser.parse(text.encode()).root_node]
        while waiting:
            node = waiting.pop()
            if node.type in self.functions and (found := self._as_declared(node, lambda _: True)):
                yield node, found
            else:
                waiting += reversed(node.named_children)

    def _as_declared(self, function: Node, is_seen: Callable[[Node], bool]) -> Facts | None:
        """The corrected reading, from the syntax tree. None if the compiler sees no body."""
        body, header = function.child_by_field_name("body"), self.header(function)
        if body is None or header is None or not is_seen(body):
            return None
        statements = self.statements(body)
        if statements and not any(map(is_seen, statements)):
            return None
        name, parameters = header
        listed = [
            text_of(parameter)
            for parameter in parameters.named_children
            if parameter.type not in self.not_parameters
        ]
        short = len(statements) <= 2 and not any(map(_holds_statements, statements))
        return {
            "names": [text_of(name)],
            "arity": 0 if listed == ["void"] else len(listed),
            **_body_flags("\n".join(map(text_of, statements)), marks_count=short),
        }


@cache
def _is_statement(kind: str) -> bool:
    return kind.endswith(("statement", "declaration"))


def _holds_statements(statement: Node) -> bool:
    return any(_is_statement(node.type) for node in preorder(statement)[1:])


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


def _as_text(function: Node) -> Facts:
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
