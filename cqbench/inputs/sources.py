"""From the PREDICTIONS arguments to files, each with the name of its model."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location, PathLike
from cqbench.inputs.records import SUFFIXES

Given = PathLike | Iterable[PathLike] | Mapping[str, PathLike]


@dataclass(frozen=True)
class Source:
    file: Location
    given_name: str | None = None
    cell: Mapping[str, str] = field(default_factory=dict)  # the key=value folders around the file

    @property
    def label(self) -> str:
        """The file, without the folders that only say where it was on one machine."""
        return "/".join([*(f"{key}={value}" for key, value in self.cell.items()), self.file.name])

    @property
    def _fallback_name(self) -> str:
        """The parts of one cell are one model, whatever the files are called."""
        return (
            PurePosixPath(self.file.path).parents[len(self.cell)].name
            if self.cell
            else self.file.stem
        )

    def tag(self, column: object = None) -> str:
        """The model that a row belongs to, given its `model` column."""
        named = (
            self.given_name or self.cell.get("model") or (None if column is None else str(column))
        )
        return named or self._fallback_name

    def model(self, column: object = None) -> str:
        """The tag, with whatever else tells the cells of one model apart."""
        others = [f"{key}={value}" for key, value in self.cell.items() if key != "model"]
        return "/".join([self.tag(column), *others])


class Stems:
    """Two runs' `predictions.jsonl` are two models far more often than two halves of one."""

    def __init__(self) -> None:
        self._first: dict[str, Source] = {}

    def require_distinct(self, source: Source, column: object) -> None:
        if source.given_name or source.cell or column is not None:
            return
        if (first := self._first.setdefault(source.file.stem, source)) is not source:
            raise InputError(
                f"{first.file} and {source.file} would both be {quoted(source.file.stem)}. "
                "Name each with NAME=PATH; files given one name are one model."
            )


def find_sources(arguments: Given) -> list[Source]:
    """Each argument is a file, a folder, or NAME=PATH; a mapping gives the names as its keys."""
    if isinstance(arguments, str | os.PathLike):
        arguments = [arguments]
    named = arguments.items() if isinstance(arguments, Mapping) else map(_split, arguments)
    sources = (source for name, path in named for source in _expand(name, Location.of(path)))
    # A file that is named twice, itself and by its folder, must not double its samples.
    return list({(source.given_name, source.file.path): source for source in sources}.values())


def find_sources_of_one(path: PathLike) -> list[Source]:
    """The files of a file or folder, taken as one model's."""
    place = Location.of(path)
    return [Source(source.file, place.stem) for source in _expand(None, place)]


def _split(argument: PathLike) -> tuple[str | None, PathLike]:
    name, equals, path = os.fspath(argument).partition("=")
    if (
        not (name and equals)
        or "://" in name
        or ("://" not in path and Location.of(argument).exists())
    ):
        return None, argument
    return name, path


def _expand(name: str | None, place: Location) -> list[Source]:
    if not place.is_folder():
        place.require_file()
        return [Source(place, name, {} if name else _cell(place.path))]
    files = [
        file
        for file in place.files()
        if file.name.endswith(SUFFIXES)
        and not any(part.startswith((".", "_")) for part in file.relative_to(place).split("/"))
    ]
    if not files:
        raise InputError(f"{place} holds no predictions: no file ends in {', '.join(SUFFIXES)}.")
    return [_source(file, name, place) for file in files]


def _source(file: Location, name: str | None, folder: Location) -> Source:
    if name is None:
        return Source(file, None, _cell(file.path))
    # Under a given name, only the folders below the given one tell models apart.
    cell = _cell(file.relative_to(folder))
    return Source(file, "/".join(filter(None, [name, cell.get("model")])), cell)


def _cell(path: str) -> dict[str, str]:
    """The unbroken run of key=value folders just above a file."""
    pairs = []
    for folder in reversed(PurePosixPath(path).parts[:-1]):
        key, equals, value = folder.partition("=")
        if not (key and equals):
            break
        pairs.append((key, unquote(value)))
    return dict(reversed(pairs))
