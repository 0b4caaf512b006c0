"""Lets the tests use a solution that runs in another process. `trial` gives each an end.

Data crosses as a copy (see `values`), and any other object as a handle (see `handles`). The tests'
end trusts nothing that it is sent, and does nothing for the solution but use, by their public
names, the objects that the tests handed over.
"""

import io
import json
import socket
import sys
import types
from _thread import RLock  # `threading` would add work to every fork
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from typing import Any, NoReturn

from .handles import OPERATIONS, Handle, class_path, loaded_class
from .messages import receive_bytes, send_bytes
from .values import Exchange, attributes, full_name, is_homemade, set_attributes

_PLAIN_CLASSES = (bool, int, float, complex, str, bytes, list, tuple, dict, set, frozenset)
# Through any of these, the solution could reach all of the tests' process.
_NEVER_HANDED_OVER = (types.FrameType, types.CodeType, types.TracebackType, types.ModuleType)
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


def _refuse_object(_: object) -> NoReturn:
    raise ValueError("no message holds a JSON object")


_DECODER = json.JSONDecoder(object_hook=_refuse_object)


def _arguments(operation: str, operands: tuple[Any, ...]) -> list[Any]:
    return [*operands[1], *(value for _, value in operands[2])] if operation == "call" else []


def _arrays(arguments: list[Any]) -> list[Any]:
    """A call may change these, and an exchange does not keep track of them."""
    return [each for each in arguments if full_name(type(each)) == "numpy.ndarray"]


def _updated(arguments: list[Any], value: Any, *arrays: Any) -> Any:
    for own, changed in zip(_arrays(arguments), arrays, strict=True):
        if own.flags.writeable:
            own[...] = changed
    return value


class Bridge:
    def __init__(
        self,
        channel: socket.socket,
        namespace: dict[str, Any],
        give_up: Callable[[str | None], NoReturn],
        *,
        guarded: bool,
    ) -> None:
        """`give_up` gets the error, or None if the other side is gone. It must not raise, or a
        test that expects an exception would go on."""
        self._channel = channel
        self._namespace = namespace
        self._give_up = give_up
        self._guarded = guarded
        self._turn = RLock()
        self._stdout = sys.stdout
        self._own: dict[int, Any] = {}  # what the other side has a handle to, by its id
        self._theirs: dict[int, Any] = {}  # the handles and copied classes, by the original's id
        self._originals: dict[int, int] = {}  # the reverse
        self.shared_classes: set[str] = set()
        self.secrets: list[Any] = []  # values that no handle is called with
        self.calls = 0

    def ask(self, operation: str, *operands: Any) -> Any:
        """Have the other side do something, and meanwhile do what it asks for in turn."""
        with self._turn:
            exchange, arguments = Exchange(self), _arguments(operation, operands)
            if any(each is secret for secret in self.secrets for each in arguments):
                raise TypeError("the tests would have given the solution its answer")
            self.calls += 1
            is_captured = sys.stdout is not self._stdout
            self._send(operation, is_captured, exchange.pack(operands))
            kind, printed, packed = self.serve(OPERATIONS)
            value = self._trusting_nothing(lambda: _updated(arguments, *exchange.unpack(packed)))
        if is_captured:
            sys.stdout.write(printed)
        if kind == "return":
            return value
        if not issubclass(type(value), BaseException):
            self._give_up("BadReply: the solution raised no exception")
        if isinstance(value, StopIteration) and operation != "next":
            # It would quietly end a loop of the caller's, as in `all(map(check, cases))`.
            raise RuntimeError("the solution raised StopIteration")
        raise value

    def serve(self, operations: dict[str, Callable[..., Any]]) -> tuple[str, Any, Any]:
        """Answer requests until a reply comes, and return that."""
        while True:
            kind, printing, packed = self._trusting_nothing(self._receive)
            if kind in ("return", "raise"):
                return kind, printing, packed
            self._answer(operations, kind, packed, is_captured=bool(printing))

    def shared_class(self, name: str) -> Any:
        return self._namespace.get(name) if name in self.shared_classes else None

    def refer(self, value: Any) -> tuple[Any, ...]:
        if id(value) in self._originals:
            return "yours", self._originals[id(value)]
        kind = type(value)
        if issubclass(kind, BaseException):
            extra = {"errno": value.errno} if issubclass(kind, OSError) else {}
            return "error", kind, value.args, tuple((attributes(value) | extra).items())
        if issubclass(kind, type):
            if value in _PLAIN_CLASSES:
                return "plain class", _PLAIN_CLASSES.index(value)
            if is_homemade(value) and self.shared_class(value.__name__) is value:
                return "shared class", value.__name__
        if self._guarded and (
            issubclass(kind, _NEVER_HANDED_OVER)
            or (issubclass(kind, type) and issubclass(value, (type, *_NEVER_HANDED_OVER)))
        ):
            raise TypeError(f"tests cannot give a solution a {kind.__name__}")
        self._own[id(value)] = value
        if issubclass(kind, type) and issubclass(value, BaseException):
            bases = tuple(base for base in value.__bases__ if issubclass(base, BaseException))
            return "error class", id(value), *class_path(value), bases
        return "coroutine" if kind is types.CoroutineType else "mine", id(value)

    def resolve(self, *reference: Any) -> Any:
        match reference:
            case "yours", number:
                return self._own[number]
            case "mine", number:
                return self._stand_in(number, lambda: Handle(self.ask))
            case "coroutine", number:
                return self._awaited(self.resolve("mine", number))
            case "plain class", number:
                return _PLAIN_CLASSES[number]
            case "shared class", name:
                return self.shared_class(name)
            case "error class", number, module, name, bases:
                return self._error_class(number, module, name, bases)
            case "error", kind, arguments, named if issubclass(kind, BaseException):
                return self._error(kind, arguments, named)
        raise ValueError("unknown reference")

    def _answer(
        self, operations: dict[str, Callable[..., Any]], name: str, packed: Any, is_captured: bool
    ) -> None:
        exchange, printed = Exchange(self), io.StringIO()
        operands = self._trusting_nothing(lambda: exchange.unpack(packed))
        try:
            if self._guarded:
                self._require_allowed(name, *operands)
            with redirect_stdout(printed) if is_captured else nullcontext():
                kind, value = "return", operations[name](*operands)
            if self._guarded and name == "state":
                value = value[0], {key: each for key, each in value[1].items() if key[0] != "_"}
        except BaseException as error:
            kind, value = "raise", error
        try:
            packed = exchange.pack((value, *_arrays(_arguments(name, operands))))
        except Exception as error:
            self._give_up(f"{type(error).__name__}: {error}")
        self._send(kind, printed.getvalue(), packed)

    def _require_allowed(self, operation: str, target: Any, *operands: Any) -> None:
        is_allowed = id(target) in self._own
        if operation in ("getattr", "setattr"):
            is_allowed &= type(operands[0]) is str and not operands[0].startswith("_")
        if not is_allowed or (operation in ("setattr", "state") and isinstance(target, type)):
            raise AttributeError("a solution can use only what the tests give it, by public names")

    def _stand_in(self, number: int, make: Callable[[], Any]) -> Any:
        if number not in self._theirs:
            made = self._theirs[number] = make()
            self._originals[id(made)] = number
        return self._theirs[number]

    async def _awaited(self, handle: Handle) -> Any:
        return self.ask("await", handle)

    def _error_class(self, number: int, module: str, name: str, bases: tuple[type, ...]) -> type:
        """This side's own class if it has one, so that `except` works; else one like it."""
        known = loaded_class(module, name)
        # Those of unittest would have a test skipped, or ended early.
        is_fit = known and not is_homemade(known) and not known.__module__.startswith("unittest")
        if known and is_fit and issubclass(known, BaseException):
            return known
        if not bases or not all(issubclass(base, BaseException) for base in bases):
            raise ValueError("not an exception")
        made: type = self._stand_in(number, lambda: type(name.rpartition(".")[2], bases, {}))
        return made

    def _error(self, kind: Any, arguments: tuple[Any, ...], named: Any) -> BaseException:
        built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        error: BaseException = built_in.__new__(kind)
        with suppress(Exception):  # a built-in class fills its attributes from the arguments
            built_in.__init__(error, *arguments)
        error.args = arguments
        with suppress(AttributeError):
            set_attributes(error, named)
        return error

    def _trusting_nothing(self, step: Callable[[], Any]) -> Any:
        try:
            return step()
        except Exception as error:
            self._give_up(f"BadReply: the solution sent no value ({type(error).__name__})")

    def _send(self, *message: Any) -> None:
        try:
            send_bytes(self._channel, _ENCODER.encode(message).encode(errors="surrogatepass"))
        except OSError:
            self._give_up(None)

    def _receive(self) -> tuple[str, Any, Any]:
        content = b""
        with suppress(ConnectionError):
            content = receive_bytes(self._channel)
        if not content:
            self._give_up(None)
        kind, printing, packed = _DECODER.decode(content.decode(errors="surrogatepass"))
        return kind, printing, packed
