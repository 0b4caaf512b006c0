"""Python's reader, which the scripts `structure` and `functions` load."""

import ast
import tokenize
from typing import Any

from ....runtime.scripts.serving import UnfinishedError, describe
from ...scripts.lexing import Token
from ...scripts.reading import Facts, Reader
from . import functions
from .structure import has_docstring, python_structure
from .tokens import python_tokens

_HEADERS = {"if", "elif", "for", "while", "try", "except", "with", "match"}
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class LanguageReader(Reader):
    def structure(self, code: str, seen_lines: list[int] | None) -> Facts:
        return python_structure(code, self.protocol)

    def nesting(self, snippet: str, tokens: list[Token]) -> int:
        opened = complete = False
        depth = deepest = 0
        for kind, text in python_tokens(snippet) or ():
            if kind == tokenize.NAME and text in _HEADERS:
                opened = True
            elif kind == tokenize.OP and text == ":" and opened:
                complete = True
            elif kind == tokenize.INDENT:
                depth += complete
                deepest = max(deepest, depth)
                opened = complete = False
            elif kind == tokenize.DEDENT:
                depth = max(0, depth - 1)
            elif complete and kind not in (tokenize.NEWLINE, tokenize.NL):
                opened = complete = False
        return deepest

    def first_signature(self, code: str) -> Facts:
        return functions.first_signature(code, self.protocol)

    def documented(self, text: str) -> dict[int, tuple[str, str]]:
        try:
            return functions.documented(text)
        except (SyntaxError, ValueError) as error:
            raise UnfinishedError(describe(error)) from None

    def snippet(self, function: str) -> str:
        """A function that parses by itself is unparsed, with `pass` for each docstring."""
        try:
            tree = ast.parse(function)
        except (SyntaxError, ValueError):
            return function
        # Only statements hold docstrings, so expressions need no visit.
        blocks: list[Any] = [tree]
        for block in blocks:
            if isinstance(block, _DOCUMENTED) and has_docstring(block.body):
                block.body[0] = ast.Pass()
            for field in ("body", "handlers", "orelse", "finalbody", "cases"):
                blocks += getattr(block, field, ())
        return ast.unparse(tree)
