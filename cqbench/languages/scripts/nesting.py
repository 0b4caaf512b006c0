"""`max_nesting_depth` in a language with braces, from Pygments tokens. `braced` calls it."""

from collections.abc import Collection

from pygments.token import Keyword, Operator, Punctuation

from .lexing import Token

_BRACKETS = {"(", ")", "{", "}", ";"}


def brace_nesting(keywords: Collection[str], tokens: list[Token]) -> int:
    """Each of the keywords makes the next `{` count, unless a `;` ends its statement first."""
    braces: list[bool] = []
    armed = False
    parentheses = depth = deepest = 0
    for kind, text in tokens:
        if text in keywords:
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
