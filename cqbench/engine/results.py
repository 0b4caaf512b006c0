"""What the driver returns: the result of every input, on the scratch disk and found by key."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.spool import Spool


class Results:
    def __init__(self, folder: Path) -> None:
        self.spool = Spool(folder)
        self._table_of: dict[str, int] = {}

    def put(self, rows: pa.Table) -> int:
        """Returns the rows' number in `spool`."""
        number = self.spool.put(rows)
        self._table_of.update(dict.fromkeys(rows["key"].to_pylist(), number))
        return number

    def get(self, keys: Iterable[str]) -> pa.Table:
        """One row for each distinct key."""
        by_table = defaultdict(list)
        for key in keys:
            by_table[self._table_of[key]].append(key)
        tables = ((self.spool.get(number), pa.array(own)) for number, own in by_table.items())
        return pa.concat_tables(rows.filter(pc.is_in(rows["key"], own)) for rows, own in tables)
