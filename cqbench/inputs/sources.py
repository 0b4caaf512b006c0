"""From the arguments of a command to the files that the sample reader reads."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from cqbench.core.errors import InputError, require_type
from cqbench.core.locations import Location, PathLike
from cqbench.core.ownership import is_store
from cqbench.core.terminal import tell
from cqbench.inputs.answers import Columns
from cqbench.inputs.formats.side_files import is_other_snapshot, is_side_file
from cqbench.inputs.records import SUFFIXES, TABLE_SUFFIXES, well_formed

Given = PathLike | Iterable[PathLike] | Mapping[str, PathLike]

SAMPLE_SUFFIXES = (*SUFFIXES, *TABLE_SUFFIXES, ".eval")
# How Spark, Hugging Face, DuckDB and Arrow number the files of one table.
_SHARD = re.compile(
    r"(?:^|[-_.])(?:(?:part|shard)[-_.]?)?\d+[-_]of[-_]\d+(?:-[0-9a-f]{16})?"
    r"|(?:^|[-_.])(?:part|shard)[-_.]?\d+(?:-[0-9a-f-]{36})?(?:[-.]c\d{3})?(?:\.(?:snappy|zstd|gz))?"
    r"|(?<=^data)_\d+$|^[0-9a-f]{32}-\d+$"
)
# Names of files and folders that say nothing about whose samples they hold.
_GENERIC = re.compile(r"|data|train|test|validation|default|snapshots|[0-9a-f]{40}")


@dataclass(frozen=True)
class Source:
    file: Location
    given_name: str | None = None
    cell: Mapping[str, str] = field(default_factory=dict)  # the key=value folders around the file

    @property
    def label(self) -> str:
        """The file, without the folders that only say where it was on one machine."""
        cell = (f"{key}={value}" for key, value in self.cell.items())
        return well_formed("/".join([*cell, self.file.name]))

    @cached_property
    def run(self) -> tuple[str, ...]:
        """The folders and the stem, less any shard's number. Shards of one run have the same."""
        stem = _SHARD.sub("", self.file.stem).strip("-_.") if self._is_shard else self.file.stem
        return *PurePosixPath(self.file.path).parent.parts, stem

    @property
    def default_name(self) -> str:
        """The model's name if nothing else gives one: the stem, or a folder's name."""
        if self.cell:
            folders = self.run[:-1]
            return folders[-len(self.cell) - 1]  # the one above the key=value folders
        names = (name for name in reversed(self.run) if not _GENERIC.fullmatch(name))
        name = next(names) if self._is_shard else self.file.stem
        is_cached = name.startswith("datasets--")  # as Hugging Face spells `ORG/NAME`
        return name.removeprefix("datasets--").replace("--", "/") if is_cached else name

    @property
    def _is_shard(self) -> bool:
        return bool(_SHARD.search(self.file.stem))

    @cached_property
    def sha256(self) -> str:
        return self.file.sha256()


def find_sources(
    arguments: Given, columns: Columns, others: Collection[Location] = (), *, wanted: str = ""
) -> list[Source]:
    """Each argument is a file, a folder, or NAME=PATH; a mapping gives the names as its keys.

    `others` are the command's other files and folders, which may lie in a folder of samples.
    `wanted` is a field that the command reads in rows without an answer.
    """
    require_type(Columns, columns=columns)
    if isinstance(arguments, str | os.PathLike):
        arguments = [arguments]
    if not isinstance(arguments, Iterable):
        raise InputError(f"{arguments!r} is not a path, a list of paths or a mapping to paths.")
    named = arguments.items() if isinstance(arguments, Mapping) else map(split_name, arguments)
    sources, fields = [], (*columns.answer_fields, *filter(None, [wanted]))
    for name, path in named:
        if not (name is None or (isinstance(name, str) and name)):
            raise InputError(f"{name!r} cannot name a model. Use a string that is not empty.")
        place = Location.of(path)
        if place.is_folder():
            sources += [_source(file, name, place) for file in _files(place, fields, others)]
        else:
            place.require_file()
            sources.append(Source(place, name, {} if name else _cell(place.path)))
    # A file that is given twice, such as by itself and by its folder, must not double its samples.
    distinct = {
        (each.given_name, _identity(each.file) if each.given_name else each.file.path): each
        for each in sources
    }
    return list(distinct.values())


def find_sources_of_one(
    path: PathLike, columns: Columns, others: Collection[Location] = ()
) -> list[Source]:
    """The files of a file or folder, taken as one model's."""
    name = Location.of(path).stem or "model"
    return [Source(source.file, name) for source in find_sources({name: path}, columns, others)]


def split_name(argument: PathLike) -> tuple[str | None, PathLike]:
    """NAME and PATH, unless the whole argument is a path that exists."""
    name, equals, path = (argument if isinstance(argument, str) else "").partition("=")
    if (
        not (name and equals)
        or "://" in name
        or ("://" not in path and Location.of(argument).exists())
    ):
        return None, argument
    return name, path


def _files(
    folder: Location, fields: Collection[str], others: Collection[Location]
) -> list[Location]:
    if is_store(folder):
        raise InputError(f"{folder} is a store. Name the files of rows, or a folder of just those.")
    excluded = {_identity(other) for other in others}

    def skip(entry: Location) -> bool:
        if entry.name.startswith((".", "_")) or _identity(entry) in excluded:
            return True
        if entry.name.lower().endswith(SAMPLE_SUFFIXES):
            return False
        return not entry.is_folder() or is_store(entry) or is_other_snapshot(entry)

    files = folder.files(skip)
    if not files:
        suffixes = ", ".join(each for each in SAMPLE_SUFFIXES if each.count(".") == 1)
        raise InputError(f"{folder} holds no predictions: no file ends in {suffixes}.")
    paths = {file.path for file in files}
    side_files = {file.path: file for file in files if is_side_file(file, paths, fields)}
    if len(side_files) == len(files):
        return files  # reading them gives the best account of what they lack
    if names := [file.relative_to(folder) for file in side_files.values()]:
        more = f" and {len(names) - 3:,} more" * (len(names) > 3)
        tell(f"Passed over in {folder}, as holding no samples: {', '.join(names[:3])}{more}.")
    return [file for file in files if file.path not in side_files]


def _identity(place: Location) -> tuple[str, ...]:
    """Equal for two paths to one entry of a folder, but not for two links to one file."""
    return *(folder.target.path for folder in place.parents[:1]), place.name


def _source(file: Location, name: str | None, folder: Location) -> Source:
    if name is None:
        return Source(file, None, _cell(file.path))
    # Under a given name, only the folders below the given one tell models apart.
    cell = _cell(file.relative_to(folder))
    return Source(file, "/".join(filter(None, [name, cell.get("model")])), cell)


def _cell(path: str) -> dict[str, str]:
    """The unbroken run of key=value folders just above a file."""
    pairs = []
    for folder in reversed(PurePosixPath(well_formed(path)).parts[:-1]):
        key, equals, value = folder.partition("=")
        if not (key and equals):
            break
        pairs.append((key, unquote(value)))
    return dict(reversed(pairs))
