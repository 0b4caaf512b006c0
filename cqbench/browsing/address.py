"""A page's address, which holds all of its state. `show` and `diff` state their options as one."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlencode, urlunsplit


@dataclass(frozen=True)
class Address:
    path: str
    pairs: Sequence[tuple[str, str]] = ()
    anchor: str = ""

    @staticmethod
    def of(path: str, /, **values: object) -> "Address":
        return Address(path).changed(**values)

    def get(self, name: str) -> str | None:
        return next(iter(self.all(name)), None)

    def all(self, name: str) -> list[str]:
        """A form sends its empty fields too, and those mean nothing."""
        return [value for key, value in self.pairs if key == name and value]

    def changed(self, **values: object) -> "Address":
        """None removes a name, and a list repeats it."""
        kept = [(name, value) for name, value in self.pairs if value and name not in values]
        added = [
            (name, str(each))
            for name, value in values.items()
            for each in (value if isinstance(value, list) else [value])
            if each is not None
        ]
        return Address(self.path, [*kept, *added])

    def __str__(self) -> str:
        return urlunsplit(("", "", self.path, urlencode(self.pairs, safe=":/"), self.anchor))
