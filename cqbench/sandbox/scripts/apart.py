"""The two halves of a program whose tests and solution run apart. `trial` starts each."""

import builtins
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from .bridge import Bridge
from .handles import OPERATIONS
from .values import is_homemade


class NeverCalledError(Exception):
    """Tests that do not use the solution would pass every one."""


class _Names(dict[str, Any]):
    """The tests' builtins. A name that nothing else defines is the solution's."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(vars(builtins))
        self._bridge = bridge

    def __missing__(self, name: str) -> Any:
        if name in sys.stdlib_module_names:  # tests may count on the solution's `import math`
            return import_module(name)
        return self._bridge.ask("name", name)


def be_the_solution(bridge: Bridge, module: ModuleType) -> None:
    """Do what the tests ask for, until they end."""
    namespace = vars(module)

    def load(parts: Sequence[str], shared_classes: set[str]) -> None:
        bridge.shared_classes = shared_classes
        for part in parts:
            exec(compile(part, "<solution>", "exec"), namespace)

    def name(wanted: str) -> Any:
        if wanted not in namespace:
            raise NameError(f"name {wanted!r} is not defined")
        return namespace[wanted]

    bridge.serve(OPERATIONS | {"load": load, "name": name})


def _raised_in(error: BaseException) -> object:
    *_, (frame, _) = import_module("traceback").walk_tb(error.__traceback__)
    return frame.f_globals.get("__name__")


def run_tests(bridge: Bridge, namespace: dict[str, Any], program: dict[str, Any]) -> None:
    """The first part is the context, which both sides run. The tests keep their own copy of it."""
    sys.path.remove("")  # or the solution could write a module for the tests to import
    context, *tests = (compile(part, "<string>", "exec") for part in program["parts"])
    namespace["__builtins__"] = _Names(bridge)
    exec(context, namespace)
    target = program["target"]
    bridge.shared_classes = {
        name
        for name, value in namespace.items()
        if isinstance(value, type) and is_homemade(value) and name != target
    }
    bridge.ask("load", tuple(program["apart"]), bridge.shared_classes)
    if target:
        namespace[target] = bridge.ask("name", target)
    namespace["__bridge__"] = bridge
    calls = bridge.calls
    try:
        for code in tests:
            exec(code, namespace)
    except SystemExit as error:
        if error.code or _raised_in(error) != "unittest.main":  # that exits when its tests are done
            raise
    if bridge.calls == calls:
        raise NeverCalledError("the tests ended without using the solution")
