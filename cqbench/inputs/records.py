"""Rows of a JSON Lines, JSON or Parquet file, each with its place."""

import json
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location

Record = dict[str, Any]
SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz", ".ndjson", ".parquet")

_ONE_OBJECT = "Write each row as one JSON object, on a line of its own, or remove the line."
_PARQUET_BATCH_ROWS = 1000


def read_records(
    file: Location, faults: Faults, unneeded: Collection[str] = ()
) -> Iterator[tuple[Place, Record]]:
    """The `unneeded` columns are left unread where the format allows it."""
    file.require_file()
    is_parquet = file.name.endswith(".parquet")
    try:
        for place, value in _parquet(file, unneeded) if is_parquet else _json(file, faults):
            if isinstance(value, dict):
                yield place, value
            else:
                faults.add(place, "this is not a JSON object", _ONE_OBJECT)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{file} cannot be read: {error}. Is it whole, and rightly named?"
        ) from None


def rows_for_tasks(file: Location, task_ids: Collection[str]) -> list[bytes]:
    """The file's row for each of these tasks, in their order, as lines of JSON."""
    faults = Faults()
    lines: dict[str, bytes] = {}
    for place, record in read_records(file, faults):
        task_id = record.get("task_id")
        if not isinstance(task_id, str):
            faults.add(place, "`task_id` is missing", "Give each row its task's id, as a string.")
        elif task_id in lines:
            faults.add(place, f"repeated task id {quoted(task_id)}", "Keep one row a task.")
        elif task_id in task_ids:
            lines[task_id] = json_line(record)
    for task_id in task_ids:
        if task_id not in lines:
            faults.add(file, f"no row for {quoted(task_id)}", "Use a file that covers every task.")
    faults.check()
    return [lines[task_id] for task_id in task_ids]


def whole_number(value: object) -> int | None:
    """0, 1, 2... as a table may hold them: 7, "7" or 7.0."""
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 11 and int(digits) < 2**31 else None


def json_line(record: Record) -> bytes:
    return json.dumps(record, default=str).encode() + b"\n"


def well_formed(text: str) -> str:
    """Text that UTF-8 can hold: a lone surrogate, which JSON allows, becomes U+FFFD."""
    return (
        text
        if text.isascii()
        else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def _parquet(file: Location, unneeded: Collection[str]) -> Iterator[tuple[Place, object]]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(
        file.path, filesystem=file.filesystem, pre_buffer=False, buffer_size=1 << 20
    ) as table:
        names = [name for name in table.schema_arrow.names if name not in unneeded]
        batches = table.iter_batches(_PARQUET_BATCH_ROWS, columns=names if unneeded else None)
        rows = (row for batch in batches for row in batch.to_pylist())
        for number, row in enumerate(rows, 1):
            yield Place(file.shown, number, "row"), row


def _json(file: Location, faults: Faults) -> Iterator[tuple[Place, object]]:
    with file.open() as stream:
        is_first = True
        for number, raw in enumerate(stream, 1):
            place = Place(file.shown, number)
            line = _decoded(raw, place)
            if not line or line.isspace():
                continue
            if is_first and line.lstrip().startswith("["):
                yield from _array(line + _decoded(stream.read(), file), place, faults)
                return
            is_first = False
            try:
                yield place, json.loads(line.rstrip())
            except (ValueError, RecursionError) as error:
                faults.add(place, _not_json(error), _ONE_OBJECT)


def _array(text: str, start: Place, faults: Faults) -> Iterator[tuple[Place, object]]:
    try:
        items = json.loads(text)
    except (ValueError, RecursionError) as error:
        place = Place(start.file, start.number + getattr(error, "lineno", 1) - 1)
        faults.add(
            place, _not_json(error), "Write one JSON array of objects, or one object a line."
        )
        return
    for number, item in enumerate(items, 1):
        yield Place(start.file, number, "item"), item


def _decoded(raw: bytes, place: object) -> str:
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{place}: this is not UTF-8 text. Save the file as UTF-8.") from None


def _not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg})"
    return f"not usable JSON ({error})"
