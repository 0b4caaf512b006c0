"""Rows as aligned text, CSV or JSON. Users' text stays text in each."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import Any, TextIO

import pyarrow as pa
from rich.cells import cell_len

from cqbench.core.terminal import printable, tell

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_TABLE_ROWS = 1000
_CELL_CHARACTERS = 100


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], out: TextIO | None = None
) -> None:
    """Numbers are set flush right."""
    cells = [[_cell(value) for value in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    numeric = [
        any(isinstance(row[i], int | float | Decimal) for row in rows) for i in range(len(header))
    ]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padding = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (
            pad + cell if right else cell + pad
            for cell, pad, right in zip(row, padding, numeric, strict=True)
        )
        print("  ".join(padded).rstrip(), file=out or sys.stdout)


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    return _csv_lines([columns, *([row[column] for column in columns] for row in rows)])


def print_rows(batches: pa.RecordBatchReader, form: str, out: TextIO) -> None:
    """Print a query's result as `table`, `csv` or `json`, a batch at a time."""
    names = batches.schema.names
    rows = (
        row
        for batch in batches
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True)
    )
    if form == "table":
        shown = [row for _, row in zip(range(_TABLE_ROWS + 1), rows, strict=False)]
        print_table(names, shown[:_TABLE_ROWS], out)
        if len(shown) > _TABLE_ROWS:
            tell(
                f"These are the first {_TABLE_ROWS:,} rows. For all of them, add --format csv or "
                "json."
            )
    elif form == "csv":
        safe = printable if out.isatty() else str
        out.write(safe(_csv_lines([names])))
        out.writelines(safe(_csv_lines([row])) for row in rows)
    else:
        opening = "[\n"
        for row in rows:
            out.write(
                opening
                + json.dumps(_plain(dict(zip(_distinct(names), row, strict=True))), default=str)
            )
            opening = ",\n"
        out.write("[]\n" if opening == "[\n" else "\n]\n")


def _csv_lines(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # With \r\n as its line end the writer quotes either character; the files end lines with \n.
    writer = csv.writer(text)
    lines = []
    for row in rows:
        writer.writerow(
            f"'{v}" if isinstance(v, str) and v.lstrip(" ").startswith(_FORMULA_STARTS) else v
            for v in row
        )
        lines.append(text.getvalue()[:-2] + "\n")
        text.seek(0)
        text.truncate()
    return "".join(lines)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.01 else f"{value:.2g}"
    text = "" if value is None else printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= _CELL_CHARACTERS else f"{text[: _CELL_CHARACTERS - 3]}..."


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
