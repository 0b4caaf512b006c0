"""Gives `complexity` Pygments tokens, trying all of a lexer state's rules in one search."""

import re
from functools import cache
from itertools import accumulate
from typing import Any

from pygments.lexers import get_lexer_by_name

Token = tuple[Any, str]


def lex(language: str, text: str) -> list[Token]:
    return list(_lexer(language).get_tokens(text))


@cache
def _lexer(language: str) -> Any:
    lexer = get_lexer_by_name(language)
    for state, rules in lexer._tokens.items():
        lexer._tokens[state] = _with_shortcut(rules, lexer.flags)
    return lexer


def _with_shortcut(rules: list[Any], flags: int) -> list[Any]:
    """Two rules for Pygments' own loop: the first never matches, but picks the second."""
    patterns = [match.__self__ for match, _, _ in rules]
    texts = [re.sub(r"(?s)^\(\?i\)(.*)", r"(?i:\1)", each.pattern) for each in patterns]
    if len(rules) < 4 or any(re.search(r"\\\d|\(\?[P(]|\(\?[a-z]+\)", text) for text in texts):
        return rules  # too few to gain from, or with references and flags that do not combine
    first_match = re.compile("|".join(f"(?:{text})()" for text in texts), flags).match
    by_last_group = dict(zip(accumulate(each.groups + 1 for each in patterns), rules, strict=True))

    def pick(text: str, position: int) -> None:
        found = first_match(text, position)
        shortcut[1] = by_last_group[found.lastindex] if found else rules[0]

    shortcut = [(pick, None, None), rules[0]]
    return shortcut
