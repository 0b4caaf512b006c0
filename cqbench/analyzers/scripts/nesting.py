"""`max_nesting_depth`, as the benchmark defines it on tokens."""

import tokenize

from pygments.token import Keyword, Operator, Punctuation

from .lexing import Token
from .python_tokens import python_tokens

_C_HEADERS = {"if", "for", "while", "switch", "do", "try", "catch"}
_BRACE_HEADERS = {"c": _C_HEADERS, "java": _C_HEADERS | {"synchronized"}}
_BRACKETS = {"(", ")", "{", "}", ";"}
_PYTHON_HEADERS = {"if", "elif", "for", "while", "try", "except", "with", "match"}


def brace_nesting(language: str, tokens: list[Token]) -> int:
    headers = _BRACE_HEADERS[language]
    braces: list[bool] = []
    armed = False
    parentheses = depth = deepest = 0
    for kind, text in tokens:
        if text in headers:
            armed = armed or kind in Keyword
        elif text not in _BRACKETS or not (kind in Punctuation or kind in Operator):
            continue
        elif text == "(":
            parentheses += 1
        elif text == ")":
            parentheses = max(0, parentheses - 1)
        elif text == ";":
            armed = armed and parentheses > 0
        elif text == "{":
            braces.append(armed)
            depth += armed
            deepest = max(deepest, depth)
            armed = False
        elif braces:
            depth -= braces.pop()
    return deepest


def indent_nesting(snippet: str) -> int:
    opened = complete = False
    depth = deepest = 0
    for kind, text in python_tokens(snippet) or ():
        if kind == tokenize.NAME and text in _PYTHON_HEADERS:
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
