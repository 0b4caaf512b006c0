"""The rows that one run needs, on its scratch disk, so that memory does not grow with the run."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

_ROWS_PER_MERGED_TABLE = 5000


class Shelf:
    def __init__(self, folder: Path) -> None:
        folder.mkdir()
        self._folder = folder
        self._numbers = itertools.count()
        self._file_of: dict[str, int] = {}

    def put(self, rows: pa.Table) -> int:
        number = next(self._numbers)
        feather.write_feather(rows, self._folder / str(number), compression="lz4")
        self._file_of.update(dict.fromkeys(rows["key"].to_pylist(), number))
        return number

    def get(self, keys: Iterable[str]) -> pa.Table:
        """One row for each distinct key."""
        by_file = defaultdict(list)
        for key in keys:
            by_file[self._file_of[key]].append(key)
        tables = ((self._read(number), pa.array(own)) for number, own in by_file.items())
        return pa.concat_tables(rows.filter(pc.is_in(rows["key"], own)) for rows, own in tables)

    def merged(self, numbers: Iterable[int]) -> Iterator[pa.Table]:
        """What `put` stored under these numbers, in fewer and larger tables."""
        tables: list[pa.Table] = []
        for number in numbers:
            tables.append(self._read(number))
            if sum(map(len, tables)) >= _ROWS_PER_MERGED_TABLE:
                yield pa.concat_tables(tables)
                tables = []
        if tables:
            yield pa.concat_tables(tables)

    def _read(self, number: int) -> pa.Table:
        return feather.read_table(self._folder / str(number), memory_map=False)
