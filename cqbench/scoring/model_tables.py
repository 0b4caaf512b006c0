"""One model's tables on the scratch disk, as scoring and the import of results files write them."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.scoring.manifest import ModelEntry
from cqbench.scoring.tables import PER_MODEL
from cqbench.store import catalog

_BUFFERED_ROWS = 2000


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
            table: self._open.enter_context(
                pq.ParquetWriter(file, catalog.schema(table), compression="zstd")
            )
            for table, file in model_files(folder).items()
        }
        self._pending: dict[str, list[dict[str, Any]]] = {table: [] for table in PER_MODEL}

    def add(self, table: str, row: dict[str, Any]) -> None:
        self._pending[table].append(row)
        if len(self._pending[table]) >= _BUFFERED_ROWS:
            self._flush(table)

    def write(self, **tables: pa.Table) -> None:
        for table, rows in tables.items():
            self._writers[table].write_table(catalog.conformed(table, rows))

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
