"""One model's tables on the scratch disk, as scoring and the import of results files write them."""

import secrets
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.digests import digest
from cqbench.core.locations import Location
from cqbench.scoring.manifest import ModelEntry
from cqbench.scoring.tables import PER_MODEL
from cqbench.store import catalog
from cqbench.store.files import read_table, table_writer, write_table
from cqbench.store.manifest import table_file

_BUFFERED_ROWS = 2000
# A reader of one task decodes whole row groups, and these tables hold the long texts.
_GROUP_ROWS = {"samples": 2000, "findings": 4000}


@dataclass(frozen=True)
class Addition:
    """A model that is ready to go into a store."""

    entry: ModelEntry
    folder: Path

    @property
    def files(self) -> dict[str, Path]:
        return model_files(self.folder)


def model_files(folder: Path) -> dict[str, Path]:
    return {table: folder / f"{table}.parquet" for table in PER_MODEL}


class ModelWriter:
    """Writes all of a model's tables, batch by batch."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._open = ExitStack()
        self._writers = {
            table: self._open.enter_context(table_writer(file, table))
            for table, file in model_files(folder).items()
        }
        self._pending: dict[str, list[dict[str, Any]]] = {table: [] for table in PER_MODEL}

    def add(self, table: str, row: dict[str, Any]) -> None:
        self._pending[table].append(row)
        if len(self._pending[table]) >= _BUFFERED_ROWS:
            self._flush(table)

    def write(self, **tables: pa.Table) -> None:
        for table, rows in tables.items():
            self._writers[table].write_table(catalog.conformed(table, rows), _GROUP_ROWS.get(table))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._open:
            for table in PER_MODEL if error is None else ():
                self._flush(table)

    def _flush(self, table: str) -> None:
        if rows := self._pending[table]:
            self.write(**{table: pa.Table.from_pylist(rows, catalog.schema(table))})
            rows.clear()


def local_copy(store: Location, entry: ModelEntry, scratch: Path) -> Addition:
    """A stored model, on the scratch disk."""
    copy = Addition(entry.model_copy(deep=True), scratch / secrets.token_hex(8))
    for table, file in copy.files.items():
        rows = read_table(store / table_file(entry.folder, table), table)
        write_table(Location.of(file), table, rows)
    return copy


def joined(addition: Addition, store: Location, stored: ModelEntry, kept: pc.Expression) -> Path:
    """A folder with a stored model's `kept` rows, and then those of `addition`."""
    folder = addition.folder / "joined"
    with ModelWriter(folder) as writer:
        for table, file in addition.files.items():
            old = read_table(store / table_file(stored.folder, table), table, kept)
            for rows in chain(old, read_table(Location.of(file), table)):
                writer.write(**{table: rows})
    return folder


def with_languages(
    addition: Addition, store: Location, stored: ModelEntry, languages: list[str]
) -> Addition:
    """With a stored model's rows in these other languages."""
    if not languages:
        return addition
    entry = addition.entry
    if entry.content_digest != stored.content_digest:
        entry.content_digest = digest(stored.content_digest, entry.content_digest)
        entry.inputs |= {
            f"{', '.join(languages)}: {name}": sha256 for name, sha256 in stored.inputs.items()
        }
    entry.languages = sorted([*entry.languages, *languages])
    entry.language_digests = stored.language_digests | entry.language_digests
    entry.fingerprints = stored.fingerprints | entry.fingerprints
    return Addition(entry, joined(addition, store, stored, pc.field("language").isin(languages)))
