"""Writes the tests of an EvalPlus problem, which has inputs but no answers, for `problems`.

The tests hold the reference, and compare a sample with it. JSON has lost the types of the inputs,
and says nothing of answers whose order is free, so both are read from the problem's assertions.
"""

import ast
from contextlib import suppress
from typing import Any

_TESTS = """\
import copy as _copy, re as _re
from math import inf, nan

_reference = {{}}
exec({reference!r}, _reference)


def _is_close(found, expected):
    if isinstance(expected, (list, tuple)):
        is_alike = type(found) is type(expected) and len(found) == len(expected)
        return is_alike and all(map(_is_close, found, expected))
    if isinstance(expected, float) and isinstance(found, (int, float)):
        return found == expected or abs(found - expected) <= {tolerance!r} + 1e-7 * abs(expected)
    return found == expected


def _is_right(found, expected, arguments):
    if isinstance(expected, _re.Match) or (expected is None and {gives_a_match}):
        return bool(found) == bool(expected)
    return {rule}


for _number, _arguments in enumerate({inputs!r}):
    _expected = _reference[{name!r}](*_copy.deepcopy(_arguments))
    _found = {name}(*_copy.deepcopy(_arguments))
    assert _is_right(_found, _expected, _arguments), f"input {{_number}}"
"""
_SAME, _SAME_SET = "found == expected or _is_close(found, expected)", "set(found) == set(expected)"
# HumanEval's `find_zero` may return any zero of its polynomial.
_IS_A_ZERO = "found == expected or abs(poly(*arguments, found)) <= {tolerance!r}"


def differential_tests(
    name: str, reference: str, inputs: list[list[Any]], tolerance: float, assertions: ast.Module
) -> str:
    calls = [node for node in ast.walk(assertions) if _calls(node, name)]
    examples = []
    for call in calls:
        with suppress(ValueError, TypeError):  # an argument may be more than a literal
            examples.append([ast.literal_eval(each) for each in getattr(call, "args", ())])
    is_unordered = any(
        _calls(node, "set") and any(each in calls for each in ast.iter_child_nodes(node))
        for node in ast.walk(assertions)
    )
    tolerance = tolerance or 1e-6
    rule = _SAME_SET if is_unordered else _SAME
    if name == "find_zero" and "def poly(" in reference:
        rule = _IS_A_ZERO.format(tolerance=tolerance)
    return _TESTS.format(
        name=name,
        reference=reference,
        inputs=[_each_like(arguments, examples) for arguments in inputs],
        tolerance=tolerance,
        rule=rule,
        gives_a_match="return re." in reference,
    )


def _calls(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", None) == name


def _each_like(arguments: list[Any], examples: list[list[Any]]) -> list[Any]:
    return [
        _like(value, [example[place] for example in examples if place < len(example)])
        for place, value in enumerate(arguments)
    ]


def _like(value: Any, examples: list[Any]) -> Any:
    """The value, with tuples, sets and complex numbers where the examples have them."""
    if not examples:
        return value
    if isinstance(value, dict):
        inner = [each for example in examples if type(example) is dict for each in example.values()]
        return {key: _like(each, inner) for key, each in value.items()}
    with suppress(ValueError, TypeError):
        if isinstance(value, str) and not any(isinstance(each, str) for each in examples):
            return complex(value) if complex in map(type, examples) else float(value)
        if isinstance(value, list):
            containers = [each for each in examples if isinstance(each, list | tuple | set)]
            inner = [each for container in containers for each in container]
            kind = type(containers[0]) if containers else list
            return kind(_like(each, inner) for each in value)
    return value
