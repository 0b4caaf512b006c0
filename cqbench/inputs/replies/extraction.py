"""Picks the code that answers a task from a reply, for scoring and for `Evaluator`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cqbench.inputs.replies.scanner import Block, scan
from cqbench.inputs.replies.syntax import Provides, Syntax

_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_USED_NAME = re.compile(r"(?<![\w$])(?<![\w)\]]\.)[^\W\d][\w$]*")


class _Statement(NamedTuple):
    block: int
    position: int
    code: str
    provides: Provides


def extract_code(reply: str, syntax: Syntax, target: str) -> str:
    """The last block that defines the target, with what it needs from the other blocks."""
    found = scan(reply, syntax)
    blocks = [block for block in found.blocks if block.code.strip()]
    defining = [block for block in blocks if syntax.defines(target, block.code)]
    if defining:
        blocks = [block._replace(code=_dedented(block.code, syntax)) for block in blocks]
        answer = defining[-1]._replace(code=_dedented(defining[-1].code, syntax))
        return with_needs(answer, blocks, syntax, target)
    # A prompt may have opened the fence, which the reply then only closes.
    if syntax.defines(target, found.leading):
        return _dedented(found.leading, syntax)
    ours = (block for block in blocks if block.label in syntax.labels)
    return next(ours, blocks[0]).code if blocks else found.leading


def with_needs(answer: Block, blocks: list[Block], syntax: Syntax, target: str = "result") -> str:
    """Add the imports, helpers and constants that the answer uses and lacks, in the reply's order.

    `target` is what the answer defines, by which its drafts and its usage examples are known.
    """
    code, main = answer.code, len(blocks) - 1 - blocks[::-1].index(answer)
    others = [
        statement
        for number, block in enumerate(blocks)
        if number != main and block.label in ("", *syntax.labels)
        for statement in _usable(number, block.code, syntax, target, is_earlier=number < main)
    ]
    if not others:
        return code
    own = {name for each in _statements(main, code, syntax) for name in each.provides.names}
    latest = {name: each for each in others for name in each.provides.names - own}
    wildcards = {each.code.strip(): each for each in others if each.provides.is_wildcard}
    chosen = {each for text, each in wildcards.items() if text not in code}
    unread = [code]
    while unread:
        text = syntax.blanked(unread.pop(), strings=False)
        for name in latest.keys() & _USED_NAME.findall(text):
            statement = latest[name]
            if statement not in chosen and not _is_bound(name, statement, text, syntax, target):
                chosen.add(statement)
                unread.append(statement.code)
    pieces = sorted([*chosen, _Statement(main, 0, code, Provides())])
    return "".join(each.code if each.code.endswith("\n") else f"{each.code}\n" for each in pieces)


def _usable(
    number: int, block: str, syntax: Syntax, target: str, *, is_earlier: bool
) -> Iterator[_Statement]:
    """Neither a draft of the target nor what a usage example sets up for itself."""
    mention = re.compile(rf"(?<![\w$]){re.escape(target)}(?![\w$])")
    is_example = mention.search(syntax.blanked(block)) and not syntax.defines(target, block)
    for statement in _statements(number, block, syntax):
        provides = statement.provides
        is_setup = provides.is_variable or (provides.is_wildcard and not is_earlier)
        if not (is_example and is_setup) and not syntax.defines(target, statement.code):
            yield statement._replace(provides=provides._replace(names=provides.names - {target}))


def _is_bound(name: str, statement: _Statement, code: str, syntax: Syntax, target: str) -> bool:
    """Whether the code has a function, a parameter or a variable of its own by this name."""
    if not statement.provides.is_variable:
        return bool(syntax.defines(name, code))
    header = syntax.defines(target, code)
    parameters = code[header.start() :].partition(")")[0] if header else ""
    word = rf"(?<![\w$.]){re.escape(name)}"
    is_assigned = re.search(rf"{word}\s*=[^=]", code) and not re.search(rf"global .*{word}", code)
    return bool(re.search(rf"[(,][^=,]*{word}\s*(?:[:=,\[]|$)", parameters) or is_assigned)


def _statements(block: int, code: str, syntax: Syntax) -> Iterator[_Statement]:
    """The top-level statements, each with the comments and decorators above it."""
    plain, start, counted, depth = syntax.blanked(code), 0, 0, 0
    boundaries = (found.end() for found in re.finditer(syntax.boundary, plain, re.MULTILINE))
    for end in [*boundaries, len(code)]:
        depth += sum(
            plain.count(a, counted, end) - plain.count(b, counted, end) for a, b in _BRACKETS
        )
        line, counted = plain[counted:end].strip(), end
        if (depth <= 0 or end == len(code)) and line and not _is_only_decorator(line):
            yield _Statement(
                block, start, code[start:end], syntax.provides(plain[start:end].strip())
            )
            start = end


def _is_only_decorator(lines: str) -> bool:
    return lines.startswith("@") and not lines.endswith(("}", ";"))


def _dedented(code: str, syntax: Syntax) -> str:
    """Without its common indent, which the lines within a long string need not have."""
    first = re.match(r"(?:[ \t\r]*\n)*+([ \t]*)", code)
    indent = first[1] if first else ""
    if not indent:
        return code
    lines = syntax.blanked(code).split("\n")
    if all(line.startswith(indent) or not line.strip() for line in lines):
        return re.sub(f"(?m)^{indent}", "", code)
    return code
