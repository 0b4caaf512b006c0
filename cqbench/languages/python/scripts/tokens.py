"""Tokenizes Python with the same result under 3.10 and 3.12, for the reader."""

import io
import tokenize
from functools import lru_cache

_FSTRING_START = getattr(tokenize, "FSTRING_START", None)
_FSTRING_END = getattr(tokenize, "FSTRING_END", None)


@lru_cache(maxsize=2)
def python_tokens(code: str) -> list[tuple[int, str]] | None:
    """(type, text) pairs with each f-string as one token, or None if tokenizing fails."""
    tokens = []
    open_fstrings = 0
    try:
        for kind, text, *_ in tokenize.generate_tokens(io.StringIO(code).readline):
            if not open_fstrings:
                tokens.append((kind, text))
            open_fstrings += (kind == _FSTRING_START) - (kind == _FSTRING_END)
    except (tokenize.TokenError, SyntaxError, ValueError, SystemError):
        return None
    return tokens
