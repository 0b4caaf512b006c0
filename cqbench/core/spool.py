"""Arrow tables kept on the scratch disk, so that a run's memory does not grow with its input."""

import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow import feather

_BYTES_AT_ONCE = 64 << 20


class Spool:
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self._folder = folder
        self._numbers = itertools.count()

    def put(self, rows: pa.Table) -> int:
        """Returns the number by which to get the rows back."""
        number = next(self._numbers)
        feather.write_feather(rows, self._folder / str(number), compression="lz4")
        return number

    def get(self, number: int, columns: list[str] | None = None) -> pa.Table:
        rows = feather.read_table(self._folder / str(number), columns, memory_map=False)
        return rows.select(columns) if columns else rows

    def batches(
        self, numbers: Iterable[int], rows: int, columns: list[str] | None = None
    ) -> Iterator[pa.Table]:
        """These tables, joined into batches of about so many rows, or fewer if they are large."""
        tables: list[pa.Table] = []
        count = size = 0
        for number in numbers:
            tables.append(table := self.get(number, columns))
            count, size = count + len(table), size + table.nbytes
            if count >= rows or size >= _BYTES_AT_ONCE:
                yield pa.concat_tables(tables)
                tables, count, size = [], 0, 0
        if tables:
            yield pa.concat_tables(tables)
