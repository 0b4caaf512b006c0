"""Lays checked rows out on the scratch disk, so that every fault is known before work starts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from pathlib import Path

import pyarrow as pa

from cqbench.core.spool import Spool
from cqbench.inputs.records import Record

_ROWS_A_TABLE = 1000
_BUFFERED_CHARACTERS = 32_000_000
_ROW_OVERHEAD = 1000


class Stage:
    """Rows of one schema, kept in their order under keys such as a model or a language."""

    def __init__(self, folder: Path, schema: pa.Schema) -> None:
        self._spool = Spool(folder)
        self._schema = schema
        self._pending: dict[Hashable, list[Record]] = defaultdict(list)
        self._tables: dict[Hashable, list[int]] = defaultdict(list)
        self._characters = 0

    def add(self, key: Hashable, row: Record, characters: int = 0) -> None:
        """`characters` is the length of the row's long texts, which bounds what is buffered."""
        pending = self._pending[key]
        pending.append(row)
        self._characters += characters + _ROW_OVERHEAD
        if self._characters > _BUFFERED_CHARACTERS:
            for each in list(self._pending):
                self._flush(each)
            self._characters = 0
        elif len(pending) == _ROWS_A_TABLE:
            self._flush(key)

    def batches(
        self, keys: Iterable[Hashable], columns: list[str] | None = None, rows: int = 2000
    ) -> Iterator[pa.Table]:
        numbers = []
        for key in keys:
            self._flush(key)
            numbers += self._tables[key]
        return self._spool.batches(numbers, rows, columns)

    def table(self, keys: Iterable[Hashable]) -> pa.Table:
        return pa.concat_tables([self._schema.empty_table(), *self.batches(keys)])

    def _flush(self, key: Hashable) -> None:
        if rows := self._pending.pop(key, None):
            self._tables[key].append(self._spool.put(pa.Table.from_pylist(rows, self._schema)))


def with_texts(table: pa.Table, **texts: str | None) -> pa.Table:
    """The table with a further column for each of these texts, such as the model's name."""
    for column, text in texts.items():
        table = table.append_column(column, pa.repeat(pa.scalar(text, pa.string()), len(table)))
    return table
