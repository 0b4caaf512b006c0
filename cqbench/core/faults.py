"""Collects what is wrong with the input, so that one message can say all of it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from cqbench.core.errors import InputError

_EXAMPLES = 3
_ENOUGH = 100_000  # reading stops after this many faults of one kind
Valid = TypeVar("Valid")


@dataclass(frozen=True, slots=True)
class Place:
    file: str
    number: int
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}"


class RowError(Exception):
    """A row cannot be used. Its arguments are the fault and the remedy, for `Faults.add`."""


class Faults:
    """Faults of one kind share a remedy. The message gives a few of each kind, and a count."""

    def __init__(self) -> None:
        self._examples: dict[str, list[str]] = defaultdict(list)
        self._counts: Counter[str] = Counter()

    def add(self, place: object, fault: str, remedy: str) -> None:
        self._counts[remedy] += 1
        if self._counts[remedy] <= _EXAMPLES:
            self._examples[remedy].append(f"{place}: {fault}")
        if self._counts[remedy] == _ENOUGH:
            self.check()

    @property
    def count(self) -> int:
        return self._counts.total()

    def validate(
        self, shape: TypeAdapter[Valid], value: object, place: object, remedy: str
    ) -> Valid | None:
        try:
            return shape.validate_python(value)
        except ValidationError as invalid:
            faults = [
                f"`{'.'.join(map(str, error['loc']))}` "
                + ("is missing" if error["type"] == "missing" else f"is wrong ({error['msg']})")
                for error in invalid.errors()
            ]
            more = f", and {len(faults) - _EXAMPLES} more" if len(faults) > _EXAMPLES else ""
            self.add(place, ", ".join(faults[:_EXAMPLES]) + more, remedy)
            return None

    def check(self) -> None:
        """Raise if there is any fault."""
        lines = [f"{self.count:,} faults in the input."] if self.count > 1 else []
        for remedy, examples in self._examples.items():
            lines += examples
            if more := self._counts[remedy] - len(examples):
                lines.append(f"  ... and {more:,} more like these.")
            lines.append(f"  {remedy}")
        if lines:
            raise InputError("\n".join(lines))


def quoted(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 80 else f"{text[:77]}..."
