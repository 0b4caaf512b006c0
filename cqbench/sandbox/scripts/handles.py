"""Stand-ins for the objects that stay in the other process, and what `bridge` does for them.

A handle asks for all that its object can tell by itself. It never asks how the object compares
with a plain value, since the answer could be "equal" whatever the value is.
"""

import operator
import sys
import types
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from .values import attributes, built_in_value, is_of_library

_NAMELESS = {kind.__name__: kind for kind in vars(types).values() if isinstance(kind, type)}
_DESCRIPTIVE = ("__name__", "__qualname__", "__array__")
_ALONE = {
    **{each.__name__: each for each in (len, iter, next, reversed, repr, hash, abs, format, round)},
    **{each.__name__: each for each in (bool, str, int, float)},
    **{
        name: getattr(operator, name)
        for name in ("getitem", "setitem", "delitem", "neg", "invert", "index", "mul", "pow")
    },
    "setattr": setattr,
    "rmul": lambda target, factor: factor * target,
    "enter": lambda target: type(target).__enter__(target),
    "instancecheck": lambda target, value: isinstance(value, target),
}
_AMONG_HANDLES = {
    name: getattr(operator, f"__{name}__")
    for name in "lt le gt ge add sub truediv floordiv mod matmul and or xor".split()  # noqa: SIM905
}
# The first operand of each is the object that the handle stands for.
OPERATIONS: dict[str, Callable[..., Any]] = {
    **_ALONE,
    **_AMONG_HANDLES,
    "getattr": getattr,
    "call": lambda target, values, names: target(*values, **dict(names)),
    "exit": lambda target, *error: type(target).__exit__(target, *error, None),
    "await": lambda target: import_module("asyncio").run(target),
    "eq": lambda target, other: bool(target == other),
    "members": lambda target: iter(target) if hasattr(type(target), "__iter__") else None,
    "contains": operator.contains,
    "plain": lambda target: () if (it := built_in_value(target)) is NotImplemented else (it,),
    "state": lambda target: (type(target).__qualname__, attributes(target)),
    "classes": lambda target: tuple(map(class_path, type(target).__mro__)),
}


def class_path(kind: type) -> tuple[str, str]:
    return str(kind.__module__), kind.__qualname__


def loaded_class(module: str, name: str) -> type | None:
    """A class that this process has already. The other side cannot make it import anything."""
    found = vars(sys.modules[module]).get(name) if module in sys.modules else None
    found = found or (_NAMELESS.get(name) if module == "builtins" else None)
    return found if isinstance(found, type) else None


class Handle:
    __slots__ = ("__ask",)
    __ask: Callable[..., Any]

    def __init__(self, ask: Callable[..., Any]) -> None:
        object.__setattr__(self, "_Handle__ask", ask)

    @staticmethod
    def _forwarded(name: str) -> Callable[..., Any]:
        def method(self: "Handle", *operands: Any) -> Any:
            if name in _AMONG_HANDLES and type(operands[0]) is not Handle:
                return NotImplemented
            return self.__ask(name, self, *operands)

        return method

    def __getattr__(self, name: str) -> Any:
        # pandas takes whatever has a `_typ` for one of its own classes.
        if (name.startswith("__") and name not in _DESCRIPTIVE) or name == "_typ":
            raise AttributeError(name)
        return self.__ask("getattr", self, name)

    def __call__(self, /, *values: Any, **names: Any) -> Any:
        return self.__ask("call", self, values, tuple(names.items()))

    def __exit__(self, kind: Any, error: Any, _: Any) -> Any:
        # Otherwise the object could swallow a failed assertion.
        is_failure = isinstance(error, AssertionError)
        return self.__ask("exit", self, kind, error) and not is_failure

    def __eq__(self, other: object) -> Any:
        if type(other) is not Handle:
            held = tuple(self.__ask("plain", self))
            return held[0] == other if held else NotImplemented
        return self is other or (
            self.__ask("eq", self, other)
            and self.__ask("state", self) == self.__ask("state", other)
        )

    def __contains__(self, item: object) -> bool:
        if (items := self.__ask("members", self)) is not None:
            return any(each is item or each == item for each in items)
        with suppress(Exception):
            if self.__ask("contains", self, object()):  # it says so of anything
                return False
        return bool(self.__ask("contains", self, item))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """For `isinstance`. A library would trust what claims to be its array to compare itself."""
        known = (loaded_class(*path) for path in self.__ask("classes", self))
        return next((kind for kind in known if kind and not is_of_library(kind)), object)


for _name in (*_ALONE, *_AMONG_HANDLES):
    setattr(Handle, f"__{_name}__", Handle._forwarded(_name))
