"""Writes values as JSON and builds them again, for `bridge`.

The reader builds each value from its own classes, so nothing that it gets compares, counts or
hashes by the writer's rules. That rules out pickle, whose data can call and change any class.
"""

import datetime as dt
import sys
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from enum import Enum
from functools import lru_cache
from importlib import import_module
from pathlib import PosixPath
from types import EllipsisType
from typing import Any, NamedTuple, Protocol

_AS_THEY_ARE = frozenset((type(None), bool, float, str))
_LARGE = 1 << 64  # Python refuses to write very large numbers in decimal
_LIBRARIES = ("numpy", "pandas", "scipy", "torch", "tensorflow")


class Form(NamedTuple):
    """How a value is taken apart, and made again."""

    parts: Callable[[Any], Iterable[Any]]
    build: Callable[..., Any]


def _fields(kind: Callable[..., Any], names: str) -> Form:
    return Form(lambda value: [getattr(value, name) for name in names.split()], kind)


def _as_text(module: str, name: str) -> Form:
    return Form(lambda value: [str(value)], lambda text: getattr(import_module(module), name)(text))


def _moment(kind: type, names: str) -> Form:
    def parts(value: Any) -> list[Any]:
        offset = value.utcoffset()
        return [offset, *(getattr(value, name) for name in names.split())]

    return Form(parts, lambda at, *fields: kind(*fields, None if at is None else dt.timezone(at)))


@lru_cache
def _named_tuple(name: str, fields: tuple[str, ...]) -> Any:
    return namedtuple(name, fields, rename=True)


_TIME = "hour minute second microsecond"
_FORMS = {
    "builtins.int": Form(lambda value: [hex(value)], lambda digits: int(digits, 16)),
    "builtins.float": Form(lambda value: [float(value)], float),
    "builtins.str": Form(lambda value: [str.__str__(value)], str),
    "builtins.bytes": Form(lambda value: [value.hex()], bytes.fromhex),
    "builtins.complex": _fields(complex, "real imag"),
    "builtins.range": _fields(range, "start stop step"),
    "builtins.slice": _fields(slice, "start stop step"),
    "builtins.ellipsis": _fields(EllipsisType, ""),
    "builtins.tuple": Form(iter, lambda *items: items),
    "builtins.frozenset": Form(iter, lambda *items: frozenset(items)),
    "builtins.dict_keys": Form(iter, lambda *keys: dict.fromkeys(keys).keys()),
    "builtins.dict_values": Form(iter, lambda *values: dict(enumerate(values)).values()),
    "builtins.dict_items": Form(iter, lambda *items: dict(items).items()),
    "namedtuple": Form(
        lambda value: [type(value).__name__, value._fields, *value],
        lambda name, fields, *items: _named_tuple(name, fields)(*items),
    ),
    "datetime.date": _fields(dt.date, "year month day"),
    "datetime.time": _moment(dt.time, _TIME),
    "datetime.datetime": _moment(dt.datetime, f"year month day {_TIME}"),
    "datetime.timedelta": _fields(dt.timedelta, "days seconds microseconds"),
    "decimal.Decimal": _as_text("decimal", "Decimal"),
    "fractions.Fraction": _as_text("fractions", "Fraction"),
    "uuid.UUID": _as_text("uuid", "UUID"),
    "pathlib.PosixPath": Form(lambda value: [str(value)], PosixPath),
}
_CONTAINERS = {
    kind.__name__: kind
    for kind in (list, dict, set, bytearray, deque, Counter, OrderedDict, defaultdict)
}
_CONTAINER_TYPES = frozenset(_CONTAINERS.values())
_SETTING = {deque: "maxlen", defaultdict: "default_factory"}


class Others(Protocol):
    """What deals with the values that are not data."""

    def shared_class(self, name: str) -> Any:
        """This side's class of that name, if both sides define one; else None."""

    def refer(self, value: Any) -> tuple[Any, ...]: ...

    def resolve(self, *reference: Any) -> Any: ...


def full_name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def is_of_library(kind: type) -> bool:
    return str(kind.__module__).partition(".")[0] in _LIBRARIES


def is_homemade(kind: type) -> bool:
    return kind.__module__ in ("__main__", "solution")


def attributes(value: Any) -> dict[str, Any]:
    slots = (name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ()))
    found = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    return {
        name: each
        for name, each in (found | getattr(value, "__dict__", {})).items()
        if not name.startswith("__")
    }


def set_attributes(value: Any, given: Iterable[tuple[str, Any]]) -> None:
    """None of them may take the place of a method."""
    for name, each in given:
        if not (name.startswith("__") or callable(getattr(type(value), name, None))):
            object.__setattr__(value, name, each)


def built_in_value(value: Any) -> Any:
    """What an object holds as the list, number or the like that its class derives from."""
    bases = (each for each in type(value).__mro__ if each.__module__ in ("builtins", "collections"))
    kind = next(bases)
    if kind in _CONTAINER_TYPES:
        return dict(value) if kind is defaultdict else kind(value)
    form = _FORMS.get(full_name(kind))
    return form.build(*form.parts(value)) if form else NotImplemented


class Exchange:
    """The values of one request and its reply.

    Containers are numbered, and the reply says what became of those in the request. So a change
    to an argument reaches the caller, and a value may hold another twice, or itself.
    """

    def __init__(self, others: Others) -> None:
        self._others = others
        self._objects: list[Any] = []
        self._numbers: dict[int, int] = {}
        self._shells: list[Any] = []
        self._received: list[Any] = []

    def pack(self, value: Any) -> list[Any]:
        self._shells = []
        root = self._write(value)
        # Writing one object's content may add others to the list.
        contents: list[Any] = [self._write_all(self._content(each)) for each in self._objects]
        for number, before in enumerate(self._received):
            if repr(before) == repr(contents[number]):  # `==` would take 1 for 1.0
                contents[number] = None
        return [self._shells, contents, root]

    def unpack(self, message: list[Any]) -> Any:
        shells, self._received, root = message
        for name, setting in shells:
            self._add(self._empty(name, self._read(setting)))
        changed = zip(self._objects, self._received, strict=True)
        # Instances go first, since a set or a dict may need their hashes.
        for target, content in sorted(changed, key=lambda pair: not is_homemade(type(pair[0]))):
            if content is not None:
                self._fill(target, self._read_all(content))
        return self._read(root)

    def _write_all(self, values: Iterable[Any]) -> list[Any]:
        return [
            each
            if type(each) in _AS_THEY_ARE or (type(each) is int and -_LARGE < each < _LARGE)
            else self._tagged(each)
            for each in values
        ]

    def _write(self, value: Any) -> Any:
        return self._write_all([value])[0]

    def _tagged(self, value: Any) -> list[Any]:
        if (number := self._numbers.get(id(value))) is not None:
            return ["@", number]
        own = type(value)
        if is_homemade(own) and self._others.shared_class(own.__name__) is own:
            if isinstance(value, Enum):
                return ["member", own.__name__, value.name]
            if own.__new__ is object.__new__:
                return self._numbered(value, f".{own.__name__}", None)
        for kind in own.__mro__:
            if kind in _CONTAINER_TYPES:
                setting = getattr(value, _SETTING[kind]) if kind in _SETTING else None
                return self._numbered(value, kind.__name__, setting)
            name = "namedtuple" if "_fields" in vars(kind) and tuple in own.__mro__ else None
            if (name := name or full_name(kind)) in _FORMS:
                return [name, *self._write_all(_FORMS[name].parts(value))]
            if is_of_library(kind) and (parts := _library_values().take_apart(value)):
                return ["library", *self._write_all(parts)]
            if is_homemade(kind) and not all(each[0] == "_" for each in vars(kind)):
                break  # as plain data it would lose its methods
        return ["other", *self._write_all(self._others.refer(value))]

    def _numbered(self, value: Any, name: str, setting: Any) -> list[Any]:
        self._shells.append([name, self._write(setting)])
        return ["@", self._add(value)]

    def _add(self, value: Any) -> int:
        number = self._numbers[id(value)] = len(self._objects)
        self._objects.append(value)
        return number

    def _read_all(self, written: list[Any]) -> list[Any]:
        return [self._built(*each) if type(each) is list else each for each in written]

    def _read(self, written: Any) -> Any:
        return self._read_all([written])[0]

    def _built(self, tag: str, *written: Any) -> Any:
        if tag == "@":
            return self._objects[written[0]]
        parts = self._read_all([*written])
        if tag == "other":
            return self._others.resolve(*parts)
        if tag == "library":
            return _library_values().build(*parts)
        if tag == "member":
            return self._others.shared_class(parts[0])[parts[1]]
        return _FORMS[tag].build(*parts)

    def _empty(self, name: str, setting: Any) -> Any:
        if name.startswith("."):
            return object.__new__(self._others.shared_class(name[1:]))
        kind: Any = _CONTAINERS[name]
        return deque(maxlen=setting) if kind is deque else kind(setting) if setting else kind()

    @staticmethod
    def _content(value: Any) -> Iterable[Any]:
        if isinstance(value, list | set | deque | bytearray):
            return value
        pairs = value if isinstance(value, dict) else attributes(value)
        return [each for pair in pairs.items() for each in pair]

    @staticmethod
    def _fill(target: Any, content: list[Any]) -> None:
        pairs = zip(content[::2], content[1::2], strict=False)
        if isinstance(target, dict):
            target.clear()
            target.update(dict(pairs))
        elif isinstance(target, list | set | deque | bytearray):
            target.clear()
            (target.update if isinstance(target, set) else target.extend)(content)
        else:
            getattr(target, "__dict__", {}).clear()
            set_attributes(target, pairs)


def _library_values() -> Any:
    """Imported late, since it needs NumPy, which few programs have."""
    name = f"{__package__}.library_values"
    return sys.modules.get(name) or import_module(name)
