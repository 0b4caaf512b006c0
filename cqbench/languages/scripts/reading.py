"""The `Reader` class, which each language extends in its `scripts/reader.py`.

The scripts `structure` and `functions` load the readers and call them.
"""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any

from .lexing import Token

Facts = dict[str, Any]


class Reader(ABC):
    def __init__(self, language: str, file_name: str, protocol: dict[str, Any]) -> None:
        self.language = language
        self.file_name = file_name
        self.protocol = protocol

    @abstractmethod
    def structure(self, code: str, seen_lines: list[int] | None) -> Facts:
        """`parseable`, `has_tree`, `definitions`, `diagnostics`, and optionally `token_count`.

        `seen_lines` are the lines that the preprocessor lets through, if it was asked. With
        `has_error` true, the code's `equivalent` is tried in its place.
        """

    @abstractmethod
    def nesting(self, snippet: str, tokens: list[Token]) -> int:
        """A function's `max_nesting_depth`."""

    @abstractmethod
    def first_signature(self, code: str) -> Facts:
        """The `text`, `name` and `arity` of the first function. Empty if there is none."""

    @abstractmethod
    def documented(self, text: str) -> dict[int, tuple[str, str]]:
        """By line: the documentation and the code of each documented function of a file."""

    def equivalent(self, code: str) -> str:
        """The code, line for line, without the syntax that one of the tools does not know."""
        return code

    def for_lizard(self, code: str) -> str:
        """The text, line for line, in which lizard is to find the functions."""
        return code

    def snippet(self, function: str) -> str:
        """The text on which a function's complexity is measured."""
        return function

    def sources(self, code: str) -> Facts:
        """The texts `for_defects` and `for_semgrep`, where they differ from the submitted code.

        `origins` gives the submitted line and the shift in columns for each line that moved. The
        texts are made in this process so that a regular expression that stalls can be killed.
        """
        return {}

    def to_preprocess(self, code: str) -> str | None:
        """The text for the language's preprocessor, if that may change what the code says."""
        return None


def load_readers(settings: dict[str, Any]) -> dict[str, Reader]:
    readers = {}
    for language, file_name in settings["files"].items():
        module = import_module(f"..{language}.scripts.reader", __package__)
        readers[language] = module.LanguageReader(language, file_name, settings["protocol"])
    return readers
