"""Makes a data set's tests ready to run, for `rollouts`.

Tests that check nothing would pay every reply, and tests that cannot run would pay none. Neither
would show in a training log, so both are refused.
"""

import ast
import re
from functools import lru_cache

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.forks import fork_lock

_NOT_IN_THE_SANDBOX = {"pytest", "solution"}
_TEST_NAME = re.compile(r"[Tt]est|check$")
_PARSING = fork_lock()  # Python 3.11's parser is not safe in two threads at once

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@lru_cache(maxsize=64)
def runnable(code: str) -> str:
    """With the calls that a test runner would make, if the code only defines its tests."""
    try:
        with _PARSING:
            module = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError) as error:
        raise _refusal(code, f"are not Python: {error}") from None
    nodes = list(ast.walk(module))
    if absent := _NOT_IN_THE_SANDBOX & {name for node in nodes for name in _imports(node)}:
        raise _refusal(code, f"import `{min(absent)}`, which the sandbox does not have")
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    definitions = [node for node in module.body if isinstance(node, _Definition)]
    cases = list(filter(_is_test_case, definitions))
    calls = [
        _call(each, code)
        for each in definitions
        if _TEST_NAME.match(each.name) and each.name not in used and each not in cases
    ]
    if cases:  # also if the code runs them itself, since most of unittest's runners never raise
        calls.append("import unittest; unittest.main()")
    if not (calls or any(_checks(node) for node in module.body if node not in definitions)):
        raise _refusal(code, "check nothing")
    return "\n".join([code, *calls])


def _imports(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [each.name for each in node.names]
    return [node.module or ""] if isinstance(node, ast.ImportFrom) else []


def _checks(statement: ast.stmt) -> bool:
    return any(isinstance(node, ast.Assert | ast.Raise | ast.Call) for node in ast.walk(statement))


def _is_test_case(definition: _Definition) -> bool:
    return any("TestCase" in ast.unparse(base) for base in getattr(definition, "bases", ()))


def _call(test: _Definition, code: str) -> str:
    if isinstance(test, ast.FunctionDef) and len(test.args.args) == len(test.args.defaults):
        return f"{test.name}()"
    raise _refusal(code, f"define `{test.name}` but never call it")


def _refusal(code: str, fault: str) -> InputError:
    return InputError(
        f"The tests {quoted(code)} {fault}. Give code that calls the answer by its name and raises "
        "if it is wrong, or make a benchmark of HumanEval or MBPP with `cqbench build`."
    )
