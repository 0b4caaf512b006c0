"""Takes the code out of a model's raw reply. It is cut out, never rewritten."""

import re
from functools import cache
from io import StringIO
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# A longer answer is not searched for fences: it is taken whole, and fails by its size.
_MAX_SEARCHED_CHARACTERS = 2_000_000
_END_OF_REASONING = re.compile(r"^[ \t]*</think>|</think>(?=[ \t\r]*$)", re.MULTILINE)
_FENCE = re.compile(r"^ {0,3}(?:```|~~~)", re.MULTILINE)


def is_fenced(text: str) -> bool:
    return ("```" in text or "~~~" in text) and bool(_FENCE.search(text))


def extract_code(reply: str, language: str, target: str) -> str:
    answer = without_reasoning(reply)
    fences = fences_in(answer)
    if not fences:
        return answer
    defines_target = _definition(language, target).search
    for fence in reversed(fences):
        if defines_target(fence.content):
            return fence.content
    first = fences[0]
    if not first.info.strip() and first.map:
        # The prompt may have opened the fence, which the reply then only closes.
        before = "".join(StringIO(answer, newline="").readlines()[: first.map[0]])
        if defines_target(before):
            return before
    return first.content


def fences_in(answer: str) -> "list[Token]":
    if len(answer) > _MAX_SEARCHED_CHARACTERS or not ("```" in answer or "~~~" in answer):
        return []
    return [token for token in _markdown().parse(answer) if token.type == "fence"]


def without_reasoning(reply: str) -> str:
    ends = [mark.end() for mark in _END_OF_REASONING.finditer(reply)] if "</think>" in reply else []
    if ends:
        return reply[ends[-1] :].lstrip("\r\n")
    return "" if reply.lstrip().startswith("<think>") else reply


def _definition(language: str, target: str) -> re.Pattern[str]:
    name = re.escape(target)
    if language == "python":
        return re.compile(rf"^[ \t]*(?:async[ \t]+)?def[ \t]+{name}[ \t]*[(\[]", re.MULTILINE)
    # A header: the name and its parameters, with one level of nested brackets, then the body.
    parameters = r"\((?:[^(){};]|\([^()]{0,500}\)){0,2000}+\)"
    # Every repeat is bounded, so that the search takes time in proportion to the reply.
    words = r"[\s\w,.\[\]]{0,500}+"
    between = rf"{words}(?:(?:/\*(?s:.{{0,500}}?)\*/|//[^\n]{{0,500}}+\n){words}){{0,8}}+"
    return re.compile(rf"(?<![\w$.])(?<!new ){name}\s*{parameters}{between}\{{")


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Tags such as <answer> would swallow a fence on the next line; inline markup does not matter.
    return MarkdownIt("commonmark").disable(["html_block", "inline", "reference"])
