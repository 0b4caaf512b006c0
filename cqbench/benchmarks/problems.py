"""Reads a problem that has tests, laid out as in HumanEval, MBPP or EvalPlus, for `tuples`."""

import ast
import io
import warnings
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, StrictInt, TypeAdapter

from cqbench.benchmarks.differential_tests import differential_tests
from cqbench.core.faults import Faults, Place
from cqbench.inputs.records import Record
from cqbench.scoring.task_tests import Code

_MARKS = frozenset(("canonical_solution", "entry_point", "test_list"))
_SHAPE = (
    "A problem has a `task_id` and HumanEval's `prompt`, `entry_point`, `canonical_solution` and "
    "`test`; or EvalPlus's `base_input` and `plus_input` in place of `test`; or MBPP's `text` or "
    "`prompt`, `code` and `test_list`."
)
# EvalPlus has about a thousand inputs a problem, some of them very large.
_MANY_INPUTS_SECONDS, _MANY_INPUTS_CHARACTERS = 60, 5000

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Problem(NamedTuple):
    reference: str
    declaration: str  # the reference's function that the task asks for
    task: Record  # the fields that are given, and not worked out by `build`


class _UnfitError(Exception):
    pass


class _Row(BaseModel):
    task_id: Annotated[Code, Field(min_length=1)] | StrictInt
    prompt: Code | None = None
    text: Code | None = None
    entry_point: Code | None = None
    canonical_solution: Code | None = None
    code: Code | None = None
    test: Code | None = None
    test_list: list[Code] | None = None
    test_imports: list[Code] | None = None
    test_setup_code: Code | None = None
    assertion: Code | None = None
    base_input: list[list[Any]] | None = None
    plus_input: list[list[Any]] | dict[str, Any] | None = None  # some releases have {} for none
    atol: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None


_ROW = TypeAdapter(_Row)


def is_problem(record: Record) -> bool:
    return "human_code" not in record and not _MARKS.isdisjoint(record)


def read_problem(record: Record, place: Place, faults: Faults) -> Problem | None:
    if row := faults.validate(_ROW, record, place, _SHAPE):
        try:
            return _like_mbpp(row) if row.canonical_solution is None else _like_human_eval(row)
        except _UnfitError as error:
            faults.add(place, str(error), _SHAPE)
    return None


def _like_human_eval(row: _Row) -> Problem:
    """The solution continues the prompt, which in MBPP+ is only a string."""
    prompt, name = _needed(row, "prompt"), _needed(row, "entry_point")
    reference = prompt + _needed(row, "canonical_solution")
    function = _function(reference, [name])
    lines = io.StringIO(prompt, newline="").readlines()
    start = min(node.lineno for node in [function, *function.decorator_list])
    is_declared = start <= len(lines)
    if row.base_input is not None:
        inputs = row.base_input + (row.plus_input if isinstance(row.plus_input, list) else [])
        examples = _parsed(row.assertion or "", "`assertion`")
        if not inputs:
            raise _UnfitError("it has no inputs")
        code = differential_tests(name, reference, inputs, row.atol or 0, examples)
        tests = {"code": code, "timeout": _MANY_INPUTS_SECONDS}
    else:
        tests = _tests(_called(_needed(row, "test"), name))
    if is_declared:
        tests["context"] = "".join(lines[: start - 1])
    docstring = ast.get_docstring(function) or prompt.strip().strip('"').strip()
    return _problem(row, reference, function, prompt, docstring, tests, has_arity=is_declared)


def _like_mbpp(row: _Row) -> Problem:
    """The text names no function, so the prompt adds the first test."""
    text, reference = row.text or _needed(row, "prompt"), _needed(row, "code")
    if not row.test_list:
        raise _UnfitError("`test_list` is missing or empty")
    asserts = "\n".join(row.test_list)
    nodes = ast.walk(_parsed(asserts, "`test_list`"))
    called = [getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)]
    function = _function(reference, [row.entry_point] if row.entry_point else called)
    parts = [*(row.test_imports or ()), row.test_setup_code, row.test or asserts]
    tests = _tests("\n".join(filter(None, parts)) + "\n")
    prompt = f"{text}\nYour code should pass this test:\n{row.test_list[0]}\n"
    return _problem(row, reference, function, prompt, text, tests, has_arity=False)


def _problem(
    row: _Row,
    reference: str,
    function: _Function | ast.ClassDef,
    prompt: str,
    docstring: str,
    tests: Record,
    *,
    has_arity: bool,
) -> Problem:
    task = {
        "task_id": str(row.task_id),
        "docstring": docstring,
        # A prompt that shows no parameters cannot hold an answer to their number.
        "signature": {"name": function.name} | ({} if has_arity else {"arity": None}),
        "prompt": prompt,
        "tests": tests,
    }
    return Problem(reference, ast.get_source_segment(reference, function) or "", task)


def _tests(code: str) -> Record:
    _parsed(code, "its test")
    is_long = len(code) > _MANY_INPUTS_CHARACTERS
    return {"code": code} | ({"timeout": _MANY_INPUTS_SECONDS} if is_long else {})


def _called(test: str, name: str) -> str:
    """With the line that runs it, which each harness adds for itself."""
    body = _parsed(test, "`test`").body
    if any(isinstance(node, ast.FunctionDef) and node.name == "check" for node in body):
        return f"{test}\ncheck({name})\n"
    return f"{test}\nimport unittest\nunittest.main()\n" if "TestCase" in test else test


def _function(reference: str, names: list[str]) -> _Function | ast.ClassDef:
    """The reference's definition of the first of these names that it has."""
    body = _parsed(reference, "its solution").body
    defined = {node.name: node for node in body if isinstance(node, _Function | ast.ClassDef)}
    if found := next((defined[name] for name in names if name in defined), None):
        return found
    raise _UnfitError("its solution defines no function that its tests call")


def _needed(row: _Row, field: str) -> str:
    if not (text := getattr(row, field)):
        raise _UnfitError(f"`{field}` is missing or empty")
    return str(text)


def _parsed(code: str, what: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of an unknown escape in a string
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _UnfitError(f"{what} does not parse: {error}") from None
