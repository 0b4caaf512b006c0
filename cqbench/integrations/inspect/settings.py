"""The options of a run, which the task records in each sample so that the scorer finds them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cqbench.scoring.method import Method

_KEY = "cqbench"  # in a sample's metadata


@dataclass(frozen=True)
class Settings:
    """None stands for an option that was not given."""

    benchmark: str | None
    languages: tuple[str, ...] | None
    protocol: str | None
    rules: str | None
    mappings: str | None

    @staticmethod
    def of(
        benchmark: str | None = None,
        languages: str | list[str] | None = None,
        protocol: str | None = None,
        rules: str | None = None,
        mappings: str | None = None,
    ) -> "Settings":
        listed = languages if isinstance(languages, list | tuple) else languages and [languages]
        chosen = tuple(map(str, listed)) if listed else None
        return Settings(_place(benchmark), chosen, protocol, _place(rules), _place(mappings))

    @property
    def method(self) -> Method:
        return Method(self.protocol or Method.protocol, self.rules, self.mappings)

    @property
    def metadata(self) -> dict[str, Any]:
        return {_KEY: {name: value for name, value in asdict(self).items() if value}}

    def completed_from(self, metadata: Mapping[str, Any]) -> "Settings":
        """These settings, and for each that was not given, the one that a sample records."""
        return Settings.of(**metadata.get(_KEY, {}) | self.metadata[_KEY])


def _place(given: object) -> str | None:
    """A local path is made absolute, since a log may be rescored from another folder."""
    if given is None:
        return None
    path = Path(str(given))  # Inspect reads an option such as `benchmark=2025` as a number
    return str(path.absolute() if given != "" and path.exists() else given)
