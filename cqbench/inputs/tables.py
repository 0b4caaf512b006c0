"""Reads the rows of Parquet, Arrow, CSV and TSV files, for `records.read_values`."""

import csv
import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.inputs import limits

Rows = Iterator[dict[str, Any]]

_BLOCK_BYTES = 1 << 20
_BATCH_ROWS = 1000


def parquet_rows(file: Location, unneeded: Collection[str]) -> Rows:
    import pyarrow.parquet as pq

    with file.open_seekable() as stream:
        table = pq.ParquetFile(stream, pre_buffer=False, buffer_size=_BLOCK_BYTES)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        expanded = sum(group.total_byte_size for group in groups)
        limits.require_size(file, table.metadata.num_rows, expanded, file.size())
        names = [name for name in table.schema_arrow.names if name not in unneeded]
        # A huge value that repeats is stored once and compresses well, but is read once a row.
        at_once = 4 if expanded > _BLOCK_BYTES + 50 * file.size() else _BATCH_ROWS
        yield from _rows(table.iter_batches(at_once, columns=names if unneeded else None))


def arrow_rows(file: Location) -> Rows:
    """Hugging Face saves a data set as Arrow streams."""
    with file.open() as stream:
        yield from _rows(pa.ipc.open_stream(stream))


def delimited_rows(file: Location) -> Rows:
    """Every cell is text, and an empty one is null. Spreadsheets may separate with semicolons."""
    from pyarrow import csv as arrow_csv

    limits.require_text_size(file)
    with file.open() as stream:
        header = stream.readline(csv.field_size_limit() - 1).decode("utf-8-sig", "replace")
    delimiter = max(",;\t", key=header.count)
    names = next(csv.reader(header.splitlines()[:1], delimiter=delimiter), [])
    with file.open() as stream:
        rows = _rows(
            arrow_csv.open_csv(
                stream,
                arrow_csv.ReadOptions(block_size=16 * _BLOCK_BYTES),
                arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        )
        yield from (row for row in rows if any(row.values()))  # a spreadsheet keeps cleared rows


def _rows(batches: Iterable[pa.RecordBatch]) -> Rows:
    for batch in batches:
        # Python's own types cannot hold every time, so it is read as text, or left out if nested.
        for number, each in enumerate(batch.schema):
            if pa.types.is_timestamp(each.type):
                in_utc = batch[number].cast(pa.timestamp(each.type.unit))
                batch = batch.set_column(number, each.name, in_utc.cast(pa.string()))
        kept = [
            number
            for number, each in enumerate(batch.schema)
            if each.name.strip() and "timestamp" not in str(each.type)
        ]
        names = [batch.schema.names[number].strip() for number in kept]
        if len(set(names)) < len(names):
            raise ValueError(f"two of its columns have one name, among {', '.join(names)}")
        batch = batch.select(kept).rename_columns(names)
        as_json = [field.name for field in batch.schema if isinstance(field.type, pa.JsonType)]
        for start in range(0, len(batch), _BATCH_ROWS):
            for row in batch.slice(start, _BATCH_ROWS).to_pylist():
                for name in as_json:
                    row[name] = json.loads(row[name] or "null")
                yield row
