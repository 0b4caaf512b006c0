"""Edits a C sample before clang reads it, for the reader. No edit moves a line."""

import re

from ....runtime.scripts.serving import UnfinishedError

_SPLICE = r"\\[^\S\r\n]*(?:\r\n?|\n\r?)"
_GAP = rf"(?:[^\S\r\n]|[\0\u180e]|{_SPLICE}|/\*(?:[^*]|\*(?!/))*\*/)*"
_HASH = rf"(?:^\ufeff?|\r|(?<=\*/))(?:[^\S\r\n]|[\0\u180e])*(?:#|%(?:{_SPLICE})*:)"

_INCLUDE = rf"{_HASH}{_GAP}(?:include_next|include|import|__include_macros)\b"
_PLAIN_PATH = r"(?!/)(?![^\n>\"]*\.\.)[^\r\n>\"\\]*"
_ESCAPING_INCLUDE = re.compile(
    rf"(?P<opening>{_INCLUDE}|__has_include(?:_next)?{_GAP}\()"
    rf"(?!{_GAP}(?:<{_PLAIN_PATH}>|\"{_PLAIN_PATH}\"|0 ))(?P<literal>{_GAP}[<\"])?",
    re.MULTILINE,
)
_LINE_MARKER = re.compile(rf"({_HASH})(?={_GAP}(?:\d|line\b))", re.MULTILINE)
_CONDITIONAL = re.compile(rf"{_HASH}{_GAP}i(?:{_SPLICE})*f", re.MULTILINE)
# A macro that takes arguments or stands for more than a value, or a word that is split in two.
_NEEDS_EXPANDING = re.compile(r"""define\s+\w+(?:\(|[ \t]+[^\s\d"'(/-])|\w\\\r?\n\w""")


def _last_letter_of(word: str) -> re.Pattern[str]:
    splices = f"(?:{_SPLICE})*"
    return re.compile(f"({splices.join(word[:-1])}{splices}){word[-1]}")


# (context, word, new last letter): in a sample that has the context, the word can silence
# clang-tidy. It is respelled everywhere, so that an identifier which contains it stays consistent.
_SILENCERS = [
    (re.compile("NOLINT"), re.compile("(NOLIN)T"), "X"),
    (re.compile(r"__clang|\\\s"), _last_letter_of("__clang_analyzer"), "x"),
    (re.compile(r"__attribute|\[\s*\[|\\\s"), _last_letter_of("suppress"), "x"),
    (re.compile(r"[pP]ragma|\\\s"), _last_letter_of("diagnostic"), "x"),
    (re.compile(r"[pP]ragma|\\\s"), _last_letter_of("system_header"), "x"),
]


def has_conditionals(code: str) -> bool:
    return ("#" in code or "%" in code) and bool(_CONDITIONAL.search(code))


def needs_expanding(code: str) -> bool:
    """Whether the file's own macros may hide a call, or its syntax, from a tool that reads text."""
    return bool(_NEEDS_EXPANDING.search(code))


def disarm(code: str) -> str:
    """Take away every way to silence clang-tidy or to pass for a system header."""
    for context, word, letter in _SILENCERS:
        if context.search(code):
            code = word.sub(rf"\1{letter}", code)
    return _LINE_MARKER.sub(r"\1pragma unused_marker ", code)


def confine_includes(code: str) -> str:
    """Make an `#include` fail if its path is absolute, has `..`, or comes from a macro."""
    code = _ESCAPING_INCLUDE.sub(_defused, code)
    joined = re.sub(_SPLICE, "", code)
    if joined != code and _ESCAPING_INCLUDE.search(joined):
        raise UnfinishedError("an #include that is split across lines leaves the pinned headers")
    return code


def _defused(include: re.Match[str]) -> str:
    # The original path stays behind as extra tokens, which the preprocessor ignores.
    literal = include["literal"] or ""
    return f"{include['opening']} {'<missing>' if literal else 0} {literal}"
