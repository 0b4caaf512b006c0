"""Finds a reply's answer and its blocks of code, in one pass that knows code from prose.

A Markdown parser will not do. Models open fences in mid-line, and a fence or a mark of reasoning
inside a string or a comment is code.
"""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from cqbench.inputs.replies import conventions
from cqbench.inputs.replies.syntax import QUOTED, Syntax

# A longer reply is not searched: it is taken whole, and fails by its size.
_MAX_CHARACTERS = 2_000_000
_MARKS = {
    "end_of_reasoning": "|".join(marks.closing for marks in conventions.REASONING),
    "reasoning": "|".join(marks.opening for marks in conventions.REASONING),
    "end_of_answer": "|".join(marks.closing for marks in conventions.ANSWER),
    "answer": "|".join(marks.opening for marks in conventions.ANSWER),
    "end_of_turn": "|".join(conventions.END_OF_TURN),
    "fence": "`{3,}|~{3,}",
}
_MAY_HAVE_MARKS = re.compile(r"[<\[◁]|```|~~~|analysis|assistant|\AHere are")
# Trying every mark at every character would take ten times as long.
_WORTH_TRYING = r"(?=[^\w\s(),.=]|assistant|^|(?<=[>\]]))"
_END_OF_REASONING = re.compile(rf"(?=[<\[◁]|assistant)(?:{_MARKS['end_of_reasoning']})")
_LAST_END_OF_TURN = re.compile(rf"(?:(?:{_MARKS['end_of_turn']})\s*)+\Z")
_INLINE_CODE = r"(?<!`)`[^`\n]{1,200}`(?!`)|(?<=\w )<code>[^<\n]{1,200}</code>"
_INFO = re.compile(r"[ \t]*(?P<label>[\w+#.-]*)[ \t]*(?P<rest>[^\r\n]{0,600})(?:\r\n?|\n)?")
_CONTAINERS = re.compile(r"(?:[ \t>]|[-*+] |\d+[.)] )*")  # the quotes and lists around a fence
_AFTER_A_WORD = re.compile(r"(?<=[\w,] )")
_VISIBLE = re.compile(r"\S")
_LINE_SEARCHED = 200


class Block(NamedTuple):
    label: str  # of its fence, in lower case
    code: str
    is_fenced: bool  # or else it is between tags such as <answer>


@dataclass
class Reply:
    text: str = ""  # the whole answer: what is between the reasoning and the end of the turn
    leading: str = ""  # the text ahead of its first block
    blocks: list[Block] = field(default_factory=list)


class _Opening(NamedTuple):
    start: int  # of the block's code
    label: str = ""
    fence: str = ""
    margin: str = ""  # what precedes the fence on its line, if that is only indentation


def scan(reply: str, syntax: Syntax) -> Reply:
    if len(reply) > _MAX_CHARACTERS or not _MAY_HAVE_MARKS.search(reply):
        return Reply(reply, reply)
    # The scanner would take a token that follows a comment for a part of it.
    last = _LAST_END_OF_TURN.search(reply, max(len(reply) - 100, 0))
    return _Scanner(reply[: last.start()] if last else reply, syntax).run()


def is_fenced(text: str) -> bool:
    """Whether a line begins with a fence, which only a string of valid code can hold."""
    return ("```" in text or "~~~" in text) and bool(re.search(r"(?m)^ {0,3}(?:```|~~~)", text))


@cache
def _patterns(syntax: Syntax) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """What to look for in prose, and in code. Whatever is quoted matches, and is passed over."""
    marks = "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _MARKS.items())
    bare_code = rf"(?P<code>(?:^|(?<=[>\]]))(?=[ \t]*+(?:{syntax.first_words})))"
    return (
        re.compile(f"{_WORTH_TRYING}(?:{_INLINE_CODE}|{marks}|{bare_code}|{QUOTED})", re.MULTILINE),
        re.compile(f"{_WORTH_TRYING}(?:{marks}|{syntax.comments}|{syntax.strings})", re.MULTILINE),
    )


class _Scanner:
    def __init__(self, text: str, syntax: Syntax) -> None:
        self._text = text
        self._syntax = syntax
        self._in_code = False
        self._last_block = max(map(text.rfind, ("```", "<answer>", "<code>")))
        self._restart(0)

    def run(self) -> Reply:
        text, (prose, code) = self._text, _patterns(self._syntax)
        position, end = 0, len(text)
        while found := (code if self._in_code else prose).search(text, position):
            position, kind = found.end(), found.lastgroup
            if kind == "code":
                self._in_code = True
            elif kind == "fence":
                position = self._on_fence(found)
            elif kind == "answer":
                self._on_answer_tag(found)
            elif kind == "end_of_answer" and self._open:
                self._close(found.start())
            elif kind and self._ends_the_answer(found):
                end = found.start()
                break
            elif kind == "reasoning":
                position = self._on_reasoning(found)
            elif kind == "end_of_reasoning":
                self._on_end_of_reasoning(found)
        if self._is_reasoning:  # it was cut off, so any code in it is a draft
            return Reply()
        self._close(end)
        start = self._start + _line_ends_at(text, self._start) if self._start else 0
        leading = text[start : end if self._first is None else self._first]
        return Reply(text[start:end], leading, self._blocks)

    def _restart(self, position: int) -> None:
        """All before this position was reasoning."""
        self._start = position
        self._is_reasoning = False
        self._in_code = self._syntax.looks_like_code(self._text[position : position + 1000])
        self._blocks: list[Block] = []
        self._open: _Opening | None = None
        self._first: int | None = None  # where the first block's mark is

    @property
    def _has_code(self) -> bool:
        return self._first is not None or self._in_code

    def _is_mention(self, found: re.Match[str]) -> bool:
        """Whether a mark stands in a sentence, as in "strips the <eos> token"."""
        return not self._in_code and bool(_AFTER_A_WORD.match(self._text, found.start()))

    def _opens_reasoning(self, found: re.Match[str]) -> bool:
        begins_line = self._text.endswith("\n", 0, found.start()) and not self._open
        is_first = not _VISIBLE.search(self._text, self._start, found.start())
        return not self._is_reasoning and (begins_line or is_first)

    def _code_follows(self, position: int) -> bool:
        rest = self._text[position : position + 1000]
        return self._last_block >= position or self._syntax.looks_like_code(rest)

    def _ends_the_answer(self, found: re.Match[str]) -> bool:
        if found.lastgroup == "reasoning":  # after the code, with no more code to come
            if not (self._first is not None and self._opens_reasoning(found)):
                return False
            ending = _END_OF_REASONING.search(self._text, found.end())
            return not (ending and self._code_follows(ending.end()))
        if self._is_reasoning or (self._is_mention(found) and not self._has_code):
            return False
        is_unopened_tag = found.lastgroup == "end_of_answer" and self._first is None
        return found.lastgroup == "end_of_turn" or is_unopened_tag

    def _on_end_of_reasoning(self, found: re.Match[str]) -> None:
        is_aside = self._has_code and not self._is_reasoning and self._is_mention(found)
        if not is_aside or self._code_follows(found.end()):
            self._restart(found.end())

    def _on_reasoning(self, found: re.Match[str]) -> int:
        """Returns the line on which the reasoning may end."""
        if not self._opens_reasoning(found):
            return found.end()
        self._is_reasoning = True
        ending = _END_OF_REASONING.search(self._text, found.end())
        line = self._text.rfind("\n", 0, ending.start()) if ending else len(self._text)
        return max(line, found.end())

    def _on_answer_tag(self, found: re.Match[str]) -> None:
        is_empty = self._open and not _VISIBLE.search(self._text, self._open.start, found.start())
        if is_empty or not self._in_code:
            start = found.end() + _line_ends_at(self._text, found.end())
            self._begin(found.start(), (self._open or _Opening(0))._replace(start=start))

    def _on_fence(self, found: re.Match[str]) -> int:
        """Open or close a block, if this is a fence. Returns where to go on."""
        fence, current = found[0], self._open
        before = self._text[max(found.start() - _LINE_SEARCHED, 0) : found.start()]
        margin = before.rpartition("\n")[2]
        begins_line = bool(_CONTAINERS.fullmatch(margin))
        if fence[0] == "~" and not begins_line:
            return found.end()
        opening = self._opening(found, margin if begins_line else None)
        if current and current.fence:
            if fence[0] != current.fence[0] or len(fence) < len(current.fence):
                return found.end()
            self._close(found.start() - len(margin) * begins_line)
            # A fence with a language's name opens a block, even if the last was never closed.
            if not (opening and opening.label and (begins_line or self._is_ours(opening.label))):
                return found.end()
        elif not opening:
            return found.end()
        self._close(found.start())
        self._begin(found.start() - len(margin) * begins_line, opening)
        return opening.start

    def _opening(self, found: re.Match[str], margin: str | None) -> _Opening | None:
        """The block that this fence would open. In mid-line, prose may only be naming a fence."""
        info = _INFO.match(self._text, found.end())
        assert info
        label, is_code = info["label"].lower(), self._syntax.looks_like_code
        if label not in self._syntax.labels and is_code(info[0].lstrip()):
            return _Opening(info.start("label"), "", found[0])
        if info["rest"] and is_code(info["rest"]):
            return _Opening(info.start("rest"), label, found[0])
        if info["rest"].strip() and (margin is None or "`" in info["rest"]):
            return None
        return _Opening(info.end(), label, found[0], margin or "")

    def _is_ours(self, label: str) -> bool:
        return label in self._syntax.labels

    def _begin(self, mark: int, opening: _Opening) -> None:
        self._open = opening
        self._first = mark if self._first is None else self._first
        self._in_code = not opening.label or self._is_ours(opening.label)

    def _close(self, end: int) -> None:
        if opening := self._open:
            code = self._text[opening.start : end]
            if opening.margin:
                code = re.sub(rf"(?m)^[ \t>]{{0,{len(opening.margin)}}}", "", code)
            self._blocks.append(Block(opening.label, code, bool(opening.fence)))
            self._open, self._in_code = None, False


def _line_ends_at(text: str, position: int) -> int:
    ahead = text[position : position + 20]
    return len(ahead) - len(ahead.lstrip("\r\n"))
