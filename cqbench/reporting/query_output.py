"""Writes a query's result to standard output for `cqbench sql`, a batch at a time."""

import json
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.terminal import counted, printable, tell
from cqbench.reporting.tables import csv_line, is_formula, print_table

_TABLE_ROWS = 1000

Rows = Iterator[Sequence[object]]


def print_rows(batches: pa.RecordBatchReader, form: str, out: TextIO) -> None:
    """`form` is `table`, `csv`, `json`, `jsonl` or `parquet`."""
    names = batches.schema.names
    columns = ((column.to_pylist() for column in batch.columns) for batch in batches)
    rows = (row for own in columns for row in zip(*own, strict=True))
    if form == "table":
        _print_table(names, rows, out)
    elif form == "csv":
        _print_csv(names, rows, out)
    elif form == "parquet":
        _print_parquet(batches, out)
    else:
        keys = _distinct(names)
        lines = (json.dumps(_plain(dict(zip(keys, row, strict=True))), default=str) for row in rows)
        out.writelines(_as_array(lines) if form == "json" else (f"{line}\n" for line in lines))


def _print_table(names: list[str], rows: Rows, out: TextIO) -> None:
    print_table(names, list(islice(rows, _TABLE_ROWS)), out)
    if next(rows, None):
        tell(f"These are the first {_TABLE_ROWS:,} rows. For all of them, choose a --format.")


def _print_csv(names: list[str], rows: Rows, out: TextIO) -> None:
    safe, escaped = printable if out.isatty() else str, 0
    for row in chain([names], rows):
        out.write(safe(csv_line(row)))
        escaped += sum(map(is_formula, row))
    if escaped:
        tell(
            f"{counted(escaped, 'cell')} got a leading ', so that no spreadsheet takes text for a "
            "formula. For exact values, use --format jsonl or --format parquet."
        )


def _print_parquet(batches: pa.RecordBatchReader, out: TextIO) -> None:
    """Only a query that succeeded gets the footer, so a part of a result cannot pass for all."""
    names = _distinct(batches.schema.names)
    schema = batches.schema.empty_table().rename_columns(names).schema
    sink = pa.PythonFile(out.buffer, "w")
    writer = pq.ParquetWriter(sink, schema, compression="zstd")
    try:
        for batch in batches:
            writer.write_batch(batch.rename_columns(names))
    except BaseException:
        writer.is_open = False
        sink.close()
        raise
    writer.close()


def _as_array(lines: Iterator[str]) -> Iterator[str]:
    opening = "[\n"
    for line in lines:
        yield opening + line
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def _distinct(names: list[str]) -> list[str]:
    return [
        f"{name}_{n}" if (n := names[:index].count(name)) else name
        for index, name in enumerate(names)
    ]


def _plain(value: Any) -> Any:
    """JSON has no NaN, and DuckDB's sums of integers arrive as decimals."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return None if isinstance(value, float) and not math.isfinite(value) else value
