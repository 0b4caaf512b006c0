"""Writes one model's tables on the scratch disk, batch by batch."""

from pathlib import Path
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.scoring.tables import PER_MODEL

_BUFFERED_ROWS = 2000


class PartWriter:
    def __init__(self, folder: Path, table: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._schema = PER_MODEL[table]
        self._writer = pq.ParquetWriter(
            folder / f"{table}.parquet", self._schema, compression="zstd"
        )
        self._rows: list[dict[str, Any]] = []

    def add(self, row: dict[str, Any]) -> None:
        self._rows.append(row)
        if len(self._rows) >= _BUFFERED_ROWS:
            self.flush()

    def write(self, rows: pa.Table) -> None:
        self._writer.write_table(rows.select(self._schema.names).cast(self._schema))

    def flush(self) -> None:
        if self._rows:
            self.write(pa.Table.from_pylist(self._rows, self._schema))
            self._rows = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._writer:
            if error is None:
                self.flush()
