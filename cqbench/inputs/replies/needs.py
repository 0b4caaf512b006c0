"""Adds to an answer what it uses from a reply's other blocks, for scoring and for `suites`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cqbench.inputs.replies.scanner import Block
from cqbench.inputs.replies.syntax import IDENTIFIER, Provides, Syntax

_BRACKETS = (("(", ")"), ("[", "]"), ("{", "}"))
_USED_NAME = re.compile(rf"(?<![\w$])(?:(?<![\w)\]]\.)|(?<=self\.|this\.)|(?<=cls\.)){IDENTIFIER}")
_INTERPOLATED = re.compile(r"\{[^{}\n]*\}")
_IMPORT = re.compile(r"\s*(?:import|from|#\s*include)\b")
_DEMONSTRATION = re.compile(r"(?i)main|test|demo|example")  # in the name of a function or a class


class _Statement(NamedTuple):
    block: int
    position: int
    code: str
    provides: Provides


def with_needs(answer: Block, blocks: list[Block], syntax: Syntax, target: str | None) -> str:
    """Add the imports, helpers and constants that the answer uses and lacks, in the reply's order.

    `target` is the function that the answer defines, by which its drafts and usage examples are
    known. A snippet has none, and takes no variables: they would replace its inputs.
    """
    if len(blocks) == 1:
        return answer.code
    code, main = answer.code, len(blocks) - 1 - blocks[::-1].index(answer)
    providers, wildcards = _providers(blocks, main, syntax, target)
    for own in _statements(main, code, syntax) if providers else ():
        for name in own.provides.names:
            providers.pop(name, None)
    chosen = {each for text, each in wildcards.items() if text not in code}
    unread = [code]
    while unread:
        text = syntax.blanked(source := unread.pop())
        in_strings = " ".join(_INTERPOLATED.findall(syntax.blanked(source, strings=False)))
        for name in providers.keys() & _USED_NAME.findall(f"{text} {in_strings}"):
            if not _is_bound(name, providers[name][0], text, syntax, target):
                added = set(providers.pop(name)) - chosen
                chosen |= added
                unread += [statement.code for statement in added]
    if not chosen:
        return code
    imports = sorted(each for each in chosen if _IMPORT.match(each.code))
    pieces = imports + sorted([*chosen.difference(imports), _Statement(main, 0, code, Provides())])
    return "".join(each.code if each.code.endswith("\n") else f"{each.code}\n" for each in pieces)


def main_block(blocks: list[Block], syntax: Syntax) -> tuple[Block, str] | None:
    """The answer, if no function was asked for by name, and a name that it defines.

    It is the first block with definitions that is no other's helper, in its last version.
    """
    defining = []
    for block in blocks:
        names = [
            name
            for each in _statements(0, block.code, syntax)
            if not (each.provides.is_variable or _IMPORT.match(syntax.blanked(each.code)))
            for name in sorted(each.provides.names)
            if not _DEMONSTRATION.match(name)
        ]
        if names:
            defining.append((block, names))
    if not defining:
        return None
    borrowed = {
        name
        for block, names in defining
        for name in set(_USED_NAME.findall(syntax.blanked(block.code))).difference(names)
    }
    first = next((names for _, names in defining if borrowed.isdisjoint(names)), defining[0][1])
    target = first[-1]  # helpers tend to come before the function that uses them
    return [block for block, names in defining if target in names][-1], target


def _providers(
    blocks: list[Block], main: int, syntax: Syntax, target: str | None
) -> tuple[dict[str, list[_Statement]], dict[str, _Statement]]:
    """For each name, its statements in the last block that has any; and the wildcard imports.

    A draft of the target is left out. A usage example gives only what no other block does, and
    nothing that it sets up for itself.
    """
    of_examples: dict[str, list[_Statement]] = {}
    providers: dict[str, list[_Statement]] = {}
    wildcards: dict[str, _Statement] = {}
    for number, block in enumerate(blocks):
        if number == main or block.label not in ("", *syntax.labels):
            continue
        statements = list(_statements(number, block.code, syntax))
        is_example = any(_calls(each, target, syntax) for each in statements)
        own: dict[str, list[_Statement]] = {}
        for each in statements:
            is_setup = each.provides.is_variable or (each.provides.is_wildcard and number > main)
            if (is_setup and (is_example or not target)) or syntax.defines(target or "", each.code):
                continue
            if each.provides.is_wildcard:
                wildcards[each.code.strip()] = each
            # A statement such as `CONTEXT.check = False` belongs to the variable that it changes.
            changed = own.keys() & re.findall(r"\A\s*(\w+)[.\[]", each.code)
            variables = {name for name in changed if own[name][0].provides.is_variable}
            for name in (each.provides.names | variables) - {target}:
                own.setdefault(name, []).append(each)
        (of_examples if is_example else providers).update(own)
    return of_examples | providers, wildcards


def _calls(statement: _Statement, target: str | None, syntax: Syntax) -> bool:
    """Whether it tries the target out, unlike a helper that the target may call in turn."""
    names, code = statement.provides.names, statement.code
    is_helper = names and not statement.provides.is_variable
    if not target or (is_helper and not any(map(_DEMONSTRATION.search, names))):
        return False
    mentioned = re.findall(IDENTIFIER, syntax.blanked(code))
    return target in mentioned and not syntax.defines(target, code)


def _is_bound(
    name: str, statement: _Statement, code: str, syntax: Syntax, target: str | None
) -> bool:
    """Whether the code has a function, a parameter or a variable of its own by this name."""
    word = rf"(?<![\w$.]){re.escape(name)}\b"
    if re.search(rf"\bfor {word} in\b", code):
        return True
    if not statement.provides.is_variable:
        return bool(syntax.defines(name, code))
    header = syntax.defines(target or "", code)
    parameters = code[header.start() :].partition(")")[0] if header else ""
    is_assigned = re.search(rf"(?m)^[^(\n]*{word}\s*=(?!=|\s*{word})", code)
    is_local = is_assigned and not re.search(rf"global .*{word}", code)
    return bool(re.search(rf"[(,][^=,]*{word}\s*(?:[:=,\[]|$)", parameters) or is_local)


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
