"""Pygments tokens."""

from functools import cache
from typing import Any

from pygments.lexers import get_lexer_by_name

Token = tuple[Any, str]


def lex(language: str, text: str) -> list[Token]:
    return list(_lexer(language).get_tokens(text))


@cache
def _lexer(language: str) -> Any:
    return get_lexer_by_name(language)
