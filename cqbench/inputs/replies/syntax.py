"""The little that the reply reader must know of a language: its literals and its definitions.

Regular expressions do here, where a parser would not: the text is prose and code together, and may
be cut off. Every repeat is bounded or possessive, so a search takes time in proportion to the text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

# An apostrophe after a word opens no string, but one after a prefix such as `rb` does.
_AFTER_NO_WORD = r"(?:(?<![\w\\])|(?<=\b[bfruBFRUL])|(?<=\b[bfrBFR]{2}))"
QUOTED = rf"""(?<!\\)"(?:\\.|[^"\\\n])*+"|{_AFTER_NO_WORD}'(?:\\.|[^'\\\n])*+'"""
TEXT_BLOCK = r'(?<!\\)"""(?s:\\.|[^"\\]|"(?!""))*+"""'
REST_OF_LINE = r"(?:[^\n`]|`(?!``+[ \t\r]*$))*+"  # a closing fence may follow a comment
IDENTIFIER = r"[^\W\d][\w$]*"
_LONGEST_LEAD = 100  # characters of `before_name`


class Provides(NamedTuple):
    """What a top-level statement gives the code around it."""

    names: frozenset[str] = frozenset()
    is_variable: bool = False
    is_wildcard: bool = False  # it brings names that it does not spell out


@dataclass(frozen=True)
class Syntax:
    labels: tuple[str, ...]  # of a fence, in lower case
    strings: str
    comments: str
    first_words: str  # with which a line of code, unlike one of prose, may begin
    # What stands on each side of a function's name where it is defined.
    before_name: str = ""
    after_name: str = "(?!)"
    # Matches between two top-level statements, in code whose literals are blanked out.
    boundary: str = "(?!)"
    provides: Callable[[str], Provides] = lambda _: Provides()
    # Given a function's signature and a text, the whole function if that text is its body.
    completed: Callable[[str, str], str | None] = lambda _signature, _text: None

    def defines(self, name: str, code: str) -> re.Match[str] | None:
        """Matches from the name's end. A pattern for each name would be slow to compile."""
        before, after = self._around_name
        start = -1
        while name and (start := code.find(name, start + 1)) >= 0:
            found = after.match(code, start + len(name))
            if found and before.search(code, max(start - _LONGEST_LEAD, 0), start):
                return found
        return None

    def looks_like_code(self, text: str) -> bool:
        return bool(self._start.match(text))

    def blanked(self, code: str, *, strings: bool = True) -> str:
        """Of the same length, with spaces for comments and quotes for all that is in a string."""

        def blank(found: re.Match[str]) -> str:
            if found["comment"]:
                return " " * len(found[0])
            return '"' * len(found[0]) if strings else found[0]

        return self._literal.sub(blank, code)

    @cached_property
    def _around_name(self) -> tuple[re.Pattern[str], re.Pattern[str]]:
        return re.compile(rf"{self.before_name}\Z", re.MULTILINE), re.compile(self.after_name)

    @cached_property
    def _start(self) -> re.Pattern[str]:
        return re.compile(rf"\s*(?:{self.first_words})", re.MULTILINE)

    @cached_property
    def _literal(self) -> re.Pattern[str]:
        return re.compile(f"(?P<comment>{self.comments})|{self.strings}", re.MULTILINE)


def _braced_provides(statement: str) -> Provides:
    if re.match(r"#\s*include|import\s[^;]*\*", statement):
        return Provides(is_wildcard=True)
    header = re.split(r"[({=;\[]", re.sub(r"@\w+(?:\([^)]*\))?", "", statement), maxsplit=1)[0]
    named = re.findall(
        rf"(?:#\s*define|class|interface|record|enum|struct|union)\s+({IDENTIFIER})", header
    )
    words = re.findall(IDENTIFIER, header)
    if "enum" in words:
        named += re.findall(rf"[{{,]\s*({IDENTIFIER})", statement)
    if "typedef" in words:
        declared = statement.rpartition("}")[2]
        pointers = re.findall(rf"\(\s*\*\s*({IDENTIFIER})", declared)[:1]
        named += pointers or re.findall(rf"({IDENTIFIER})\s*[,;\[]", declared)
    if named or len(words) < 2:
        return Provides(frozenset(named))
    is_function = re.match(r"[^={]*\(", statement)
    if is_function and "{" not in statement:  # a prototype, or a call
        return Provides()
    return Provides(frozenset(words[-1:]), is_variable=not is_function and words[0] != "import")


def _braced_completed(signature: str, text: str) -> str | None:
    code = BRACED.blanked(text)
    if code.count("}") > code.count("{"):
        return f"{signature} {{\n" + text.removeprefix("\n")
    return f"{signature} {text.lstrip()}" if code.lstrip().startswith("{") else None


_PARAMETERS = r"\((?:[^(){};]|\([^()]{0,500}\)){0,2000}+\)"
_WORDS = r"[\s\w,.\[\]]{0,500}+"
_BEFORE_BODY = rf"{_WORDS}(?:(?:/\*(?s:.{{0,500}}?)\*/|//[^\n]{{0,500}}+\n){_WORDS}){{0,8}}+"
# For C, Java and their kin, each of which gives its own labels.
BRACED = Syntax(
    labels=(),
    strings=f"{TEXT_BLOCK}|{QUOTED}",
    comments=rf"//{REST_OF_LINE}|/\*(?:[^*/]|\*(?!/)|/(?!\*))*+\*/",
    first_words=r"# ?(?:include|define|if)|import [\w.* ]+;|package |/[*/]|@\w|typedef "
    r"|(?:public|private|protected|static) |(?:[\w<>\[\],.*]{1,80} +){1,6}\**\w+ ?\([^\n.]{0,500}$",
    before_name=r"(?<![\w$.])(?<!new )",
    after_name=rf"\s*{_PARAMETERS}{_BEFORE_BODY}\{{",
    boundary=r"(?:[;}]|^[ \t]*#.*[^\\\r\n])[ \t\r]*\n",
    provides=_braced_provides,
    completed=_braced_completed,
)

JSON = Syntax(labels=("json",), strings=QUOTED, comments="(?!)", first_words=r'\{\s*"')
