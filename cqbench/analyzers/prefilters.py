"""Derives, for the router, the conditions that a file's text must meet for a rule to match.

Semgrep derives one for each rule, but gives up on large rules and looks at few of their regular
expressions. So it is also asked for the condition of each single pattern, and those are combined
along the rule's own `and` and `or`. Anything not understood here counts as "may match".
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from re import _parser  # type: ignore[attr-defined]
from typing import Any

# A condition is True; a substring that must occur; ("name", a whole word); ("folded", a substring
# in any case); ("regex", an expression); or ("and" | "or", conditions).
Condition = Any

WORD = re.compile(r"\w+", re.ASCII)
_STRING = re.compile(r"""(?s)(["'])(?:\\.|.)*?\1""")
_CONTEXT_SENSITIVE = re.compile(r"(?<!\[)\^|\$|\\[bBAZzGK]|\(\?<?[=!]|\(\?>|[*+?}]\+")
_ANCHORED = re.compile(r"(\(\?i[):])?\^?(.*?)(?:\\b|(?<!\\)\$)?", re.DOTALL)
_IGNORE_CASE = re.compile(r"(?<!\\)\(\?i\)")
_NAMED_GROUP = re.compile(r"(?<!\\)\(\?P?<\w+>")
# Flags other than `i`, and syntax that means one thing to PCRE and another to Python.
_READ_DIFFERENTLY = re.compile(r"\(\?(?!i:)[a-zA-Z^-]|\[:|\[\[|&&|--|\|\||~~|\\[vQ]|\{,")
_TYPED = re.compile(r"(?<![\w>])\((?:[a-z]\w*\.)*([A-Z]\w*) \$[A-Z_0-9]+\)")
# Semgrep infers these types from literals and library methods, so a file need not name them.
_INFERRED_TYPES = {
    *("Boolean", "Byte", "CharSequence", "Character", "Class", "Double", "Float", "Integer"),
    *("List", "Long", "Map", "Number", "Object", "Short", "String", "Void"),
}


def combine(operator: str, operands: Iterable[Condition]) -> Condition:
    flat: dict[Condition, None] = {}
    for operand in operands:
        same = isinstance(operand, tuple) and operand[0] == operator
        flat.update(dict.fromkeys(operand[1] if same else [operand]))
    if not flat or (True in flat and (operator == "or" or len(flat) == 1)):
        return True
    flat.pop(True, None)
    # Substrings first: they are the cheapest to test.
    ordered = tuple(sorted(flat, key=lambda operand: not isinstance(operand, str)))
    return ordered[0] if len(ordered) == 1 else (operator, ordered)


def from_semgrep(prefilter: Any) -> Condition:
    """Read one filter of `semgrep-core -prefilter_of_rules`."""
    match prefilter:
        case ["Some" | "Pred", inner]:
            return from_semgrep(inner)
        case ["And" | "Or" as operator, operands]:
            return combine(operator.lower(), map(from_semgrep, operands))
        case ["Idents", words]:
            return combine("and", words)
        case ["Regexp", expression]:
            return _of_regex(expression)
    return True


def anchors(condition: Condition) -> set[str] | None:
    """Words of which at least one must occur for the condition to hold, if there are such."""
    match condition:
        case str(word) | ["name", word] if WORD.fullmatch(word):
            return {word}
        case ["or", operands]:
            each = [anchors(operand) for operand in operands]
            return None if None in each else set().union(*filter(None, each))
        case ["and", operands]:
            # Prefer long words, which fewer files contain.
            return max(
                filter(None, map(anchors, operands)),
                key=lambda words: min(map(len, words)),
                default=None,
            )
    return None


def _of_regex(expression: str) -> Condition:
    """The expression, after the literal text that it requires, which is far quicker to test."""
    spelled: Condition = True
    plain = _NAMED_GROUP.sub("(", _IGNORE_CASE.sub("", expression))
    if not _READ_DIFFERENTLY.search(plain):
        with suppress(re.error, OverflowError):
            spelled = _spelled(_parser.parse(plain), folded="(?i" in expression)
    return combine("and", [spelled, ("regex", expression)])


def _spelled(sequence: Any, *, folded: bool) -> Condition:
    needed: list[Condition] = []
    for kind, run in groupby(sequence, key=lambda item: str(item[0])):
        arguments = [argument for _, argument in run]
        if kind == "LITERAL" and (text := "".join(map(chr, arguments))).isascii():
            needed.append(("folded", text.lower()) if folded else text)
        elif kind == "SUBPATTERN":
            needed += (_spelled(group[-1], folded=folded) for group in arguments)
        elif kind == "BRANCH":
            for _, choices in arguments:
                needed.append(combine("or", (_spelled(each, folded=folded) for each in choices)))
    return combine("and", needed)


def patterns_of(rule: dict[str, Any]) -> list[str]:
    """The single patterns that `of_rule` will ask about."""
    asked: list[str] = []

    def note(pattern: str) -> Condition:
        asked.append(pattern)
        return True

    of_rule(rule, note)
    return asked


def of_rule(rule: dict[str, Any], of_pattern: Callable[[str], Condition]) -> Condition:
    def of_formula(formula: Any, outer: Sequence[Any] = ()) -> Condition:
        """Within a `metavariable-pattern`, the metavariables of the `outer` parts are bound too."""
        match formula:
            case {"pattern": str(pattern)} | {"pattern-inside": str(pattern)}:
                types = [("name", name) for name in _declared_types(pattern)]
                return combine("and", [_with_names(of_pattern(pattern), pattern), *types])
            case {"pattern-either": list(choices)}:
                return combine("or", (of_formula(choice, outer) for choice in choices))
            case {"patterns": list(parts)}:
                binding = [*outer, *parts]
                own = (of_formula(part, outer) for part in parts)
                inner = (of_formula(each, binding) for each in _on_metavariables(parts, binding))
                return combine("and", [*own, *inner, *_regex_conditions(parts, binding)])
        return True

    if rule.get("mode") == "taint":
        ends = (rule.get("pattern-sources", []), rule.get("pattern-sinks", []))
        return combine("and", (combine("or", map(of_formula, end)) for end in ends))
    return of_formula(rule)


def _with_names(condition: Condition, pattern: str) -> Condition:
    """Semgrep looks for `exec` in `execute` too, though a name in a pattern only matches whole."""
    match condition:
        case str(word):
            in_strings = any(word in string[0] for string in _STRING.finditer(pattern))
            return ("name", word) if word in WORD.findall(pattern) and not in_strings else word
        case ["and" | "or" as operator, operands]:
            return combine(operator, (_with_names(each, pattern) for each in operands))
    return condition


def _on_metavariables(parts: list[Any], binding: list[Any]) -> Iterator[Any]:
    """The formulas of `metavariable-pattern` that are matched against the file's own code."""
    for part in parts:
        match part:
            case {"metavariable-pattern": {"metavariable": str(name), **formula}}:
                is_written = not (_is_quoted(name, binding) or _is_type(name, binding))
                if is_written and "language" not in formula:
                    yield formula


def _is_quoted(metavariable: str, parts: list[Any]) -> bool:
    """If so, constant propagation can bind it to a string that is written nowhere."""
    return bool(re.search(rf"""(?:\\"|'|/){re.escape(metavariable)}\b""", json.dumps(parts)))


def _is_type(metavariable: str, parts: list[Any]) -> bool:
    """If so, as in `($T $X)` or `($X: $T)`, it can be bound to a type that Semgrep inferred."""
    name = re.escape(metavariable)
    return bool(
        re.search(rf"\(\s*{name}\b[^(),.]*\$\w+\s*\)|\(\s*\$\w+\s*:\s*{name}\b", str(parts))
    )


def _declared_types(pattern: str) -> list[str]:
    """For `(java.sql.Statement $S)` to match, the file has to declare something a `Statement`.

    Semgrep's own filter leaves these out for the sake of its cross-file mode, which is not used.
    """
    outside_strings = re.sub(r'"[^"]*"', "", pattern)
    return [name for name in _TYPED.findall(outside_strings) if name not in _INFERRED_TYPES]


def _regex_conditions(parts: list[Any], binding: list[Any]) -> Iterator[Condition]:
    """A `metavariable-regex` reads the matched source text, so the file must hold a match too.

    Not so for a metavariable in quotes, or for an expression that looks beyond what it matches.
    """
    for part in parts:
        match part:
            case {"metavariable-regex": {"metavariable": str(name), "regex": str(text)} as test}:
                bare = "".join(filter(None, _ANCHORED.fullmatch(text).groups()))  # type: ignore[union-attr]
                quoted = _is_quoted(name, binding)
                if len(test) == 2 and not quoted and not _CONTEXT_SENSITIVE.search(bare):
                    yield _of_regex(bare)
