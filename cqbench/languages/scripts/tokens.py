"""Finds a sample's role tokens, Pygments tokens and lines of code, for `study.token_job`."""

import gc
import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from pygments.token import Comment, String

from ...runtime.scripts.serving import serve
from .lexing import lex


def start(settings: dict[str, Any]) -> Callable[[dict[str, str]], dict[str, Any]]:
    warnings.simplefilter("ignore")
    role_tokens = {
        language: import_module(f"..{language}.scripts.roles", __package__).role_tokens
        for language in settings["files"]
    }
    gc.freeze()

    def read(sample: dict[str, str]) -> dict[str, Any]:
        language, code = sample["language"], sample["code"]
        lexemes, bare = _without_comments(language, code)
        return {
            "roles": role_tokens[language](code) or None,
            "lexemes": lexemes or None,
            "sample_nloc": sum(bool(line.strip()) for line in bare.split("\n")),
        }

    return read


def _without_comments(language: str, code: str) -> tuple[list[str], str]:
    """Without comments and docstrings: the tokens but for spacing, and the text line for line."""
    lexemes: list[str] = []
    bare: list[str] = []
    last_kind = None
    for kind, text in lex(language, code):
        if kind is String.Doc:
            # Pygments takes any triple-quoted string that starts a line for a docstring.
            has_prefix = last_kind is String.Affix
            if len(lexemes) == has_prefix or lexemes[-1 - has_prefix] == ":":
                kind = Comment
                if has_prefix:
                    del lexemes[-1], bare[-1]
        is_comment, is_string = _classes(last_kind := kind)
        if is_comment:
            bare.append("\n" * text.count("\n"))
        elif text:
            bare.append(text)
            if lexeme := text if is_string else text.strip():
                lexemes.append(lexeme)
    return lexemes, "".join(bare)


@cache
def _classes(kind: Any) -> tuple[bool, bool]:
    """Whether such a token is a comment, and a string. Pygments calls C's directives comments."""
    return kind in Comment and kind not in (Comment.Preproc, Comment.PreprocFile), kind in String


if __name__ == "__main__":
    serve(start)
