"""Rows as aligned text or as CSV, for every command. Users' text stays text in both."""

import csv
import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from typing import TextIO

from rich.cells import cell_len

from cqbench.core.terminal import printable

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_CELL_CHARACTERS = 100
_MOST_PLACES = 9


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


def interval(low: float | None, high: float | None, sign: str, places: int = 3) -> str:
    """With more places where rounding would leave it no width."""
    if low is None or high is None:
        return ""
    while round(low, places) == round(high, places) and places < _MOST_PLACES:
        places += 1
    return f"{low:{sign}.{places}f} to {high:{sign}.{places}f}"


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    return csv_line(columns) + "".join(csv_line(map(row.__getitem__, columns)) for row in rows)


def csv_line(row: Iterable[object]) -> str:
    """Text that a spreadsheet would take for a formula gets a leading apostrophe."""
    text = io.StringIO()
    # With \r\n as its line end the writer quotes either character; the files end lines with \n.
    csv.writer(text).writerow(f"'{value}" if is_formula(value) else value for value in row)
    return text.getvalue()[:-2] + "\n"


def is_formula(value: object) -> bool:
    return isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if value == 0 or abs(value) >= 0.01 else f"{value:.2g}"
    text = "" if value is None else printable(str(value)).replace("\n", "\\n").replace("\t", "\\t")
    return text if len(text) <= _CELL_CHARACTERS else f"{text[: _CELL_CHARACTERS - 3]}..."
