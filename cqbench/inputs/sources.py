"""From the arguments of a command to the files that the sample reader reads."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath
from urllib.parse import unquote

from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import Faults
from cqbench.core.locations import Location, PathLike
from cqbench.core.ownership import is_store
from cqbench.core.terminal import tell
from cqbench.inputs.answers import Columns
from cqbench.inputs.records import SUFFIXES, read_records, well_formed

Given = PathLike | Iterable[PathLike] | Mapping[str, PathLike]

# How Spark, Hugging Face, DuckDB and Arrow number the files of one table.
_SHARD = re.compile(
    r"(?:^|[-_.])(?:(?:part|shard)[-_.]?\d.*|\d+[-_]of[-_]\d+.*|[0-9a-f]{32}-\d+$)"
    r"|^data_\d+$"
)
_ID_FIELDS = {"task_id", "custom_id", "instance_id", "problem_id"}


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
        return *PurePosixPath(self.file.path).parent.parts, _SHARD.sub("", self.file.stem)

    @cached_property
    def sha256(self) -> str:
        return self.file.sha256()


def find_sources(
    arguments: Given, columns: Columns, others: Collection[Location] = ()
) -> list[Source]:
    """Each argument is a file, a folder, or NAME=PATH; a mapping gives the names as its keys.

    `others` are the command's other files and folders, which may lie in a folder of samples.
    """
    require_type(Columns, columns=columns)
    if isinstance(arguments, str | os.PathLike):
        arguments = [arguments]
    if not isinstance(arguments, Iterable):
        raise InputError(f"{arguments!r} is not a path, a list of paths or a mapping to paths.")
    named = arguments.items() if isinstance(arguments, Mapping) else map(split_name, arguments)
    sources = []
    for name, path in named:
        if not (name is None or (isinstance(name, str) and name)):
            raise InputError(f"{name!r} cannot name a model. Use a string that is not empty.")
        place = Location.of(path)
        if place.is_folder():
            sources += [_source(file, name, place) for file in _files(place, columns, others)]
        else:
            place.require_file()
            sources.append(Source(place, name, {} if name else _cell(place.path)))
    # A file that is named twice, itself and by its folder, must not double its samples.
    return list({(source.given_name, source.file.path): source for source in sources}.values())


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


def _files(folder: Location, columns: Columns, others: Collection[Location]) -> list[Location]:
    if is_store(folder):
        raise InputError(f"{folder} is a store. Name the files of rows, or a folder of just those.")
    excluded = {_identity(other) for other in others}

    def skip(entry: Location) -> bool:
        if entry.name.startswith((".", "_")) or _identity(entry) in excluded:
            return True
        return not entry.name.endswith(SUFFIXES) and (not entry.is_folder() or is_store(entry))

    files = folder.files(skip)
    side_files = [file for file in files if _is_side_file(file, columns)]
    if len(side_files) == len(files):
        if files:
            return files  # reading them gives the best account of what they lack
        raise InputError(f"{folder} holds no predictions: no file ends in {', '.join(SUFFIXES)}.")
    if side_files:
        more = f" and {len(side_files) - 3:,} more" * (len(side_files) > 3)
        tell(f"Passed over, as holding no samples: {', '.join(map(str, side_files[:3]))}{more}.")
    return [file for file in files if file not in side_files]


def _identity(place: Location) -> tuple[str, ...]:
    """Equal for two paths to one entry of a folder, but not for two links to one file."""
    return *(folder.target.path for folder in place.parents[:1]), place.name


def _is_side_file(file: Location, columns: Columns) -> bool:
    """A run's settings, logs and scores. A file that may hold answers is none, and is read."""
    if file.size() > 50 << 20 or file.name.endswith(".parquet"):
        return False
    rows = [row for _, (_, row) in zip(range(2), read_records(file, Faults()), strict=False)]
    if not rows or not rows[0].keys().isdisjoint(columns.answer_fields):
        return False
    if "static_analysis_status" in rows[0]:  # a results file
        return True
    if not rows[0].keys().isdisjoint({columns.task_id, *_ID_FIELDS}):
        return False
    is_settings = len(rows) == 1 and ".json" in PurePosixPath(file.name).suffixes
    is_log = not any(isinstance(v, dict | list) or "\n" in str(v) for v in rows[0].values())
    return is_settings or is_log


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
