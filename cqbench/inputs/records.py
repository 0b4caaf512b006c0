"""Reads and writes the rows of JSON Lines, JSON and table files, for every job."""

import json
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import COMPRESSIONS, Location
from cqbench.inputs import limits, tables

Record = dict[str, Any]
_PACKINGS = ("", *COMPRESSIONS)
SUFFIXES = (
    *(kind + end for kind in (".jsonl", ".json", ".ndjson") for end in _PACKINGS),
    ".parquet",
)
TABLE_SUFFIXES = (*(kind + end for kind in (".csv", ".tsv") for end in _PACKINGS), ".arrow")

ONE_OBJECT = "Write each row as one JSON object, on a line of its own, or remove the line."


def read_records(file: Location, faults: Faults) -> Iterator[tuple[Place, Record]]:
    """Each row with its place."""
    for place, value in read_values(file, faults):
        if isinstance(value, dict):
            yield place, value
        else:
            faults.add(place, "this is not a JSON object", ONE_OBJECT)


def read_values(
    file: Location, faults: Faults, unneeded: Collection[str] = ()
) -> Iterator[tuple[Place, object]]:
    """Also rows that are no objects. The `unneeded` columns of a Parquet file are left unread."""
    file.require_file()
    try:
        if _is_parquet(file) or file.first_bytes().startswith(b"PAR1\x15"):
            rows = tables.parquet_rows(file, unneeded)
        elif file.name.endswith(".arrow"):
            rows = tables.arrow_rows(file)
        elif file.name.lower().endswith(TABLE_SUFFIXES):
            rows = tables.delimited_rows(file)
        else:
            yield from _json(file, faults)
            return
        yield from ((Place(file.shown, number, "row"), row) for number, row in enumerate(rows, 1))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(
            f"{file} cannot be read: {error}. Is it whole, in UTF-8, and rightly named?"
        ) from None


def write_records(file: Location, lines: Iterable[bytes]) -> None:
    """Write rows, each a line of JSON, in the format that the file's name promises."""
    with file.create() as stream:
        if _is_parquet(file):
            import pyarrow.parquet as pq

            pq.write_table(_as_table([json.loads(line) for line in lines]), stream)
            return
        remaining = iter(lines)
        while batch := b"".join(islice(remaining, 1000)):
            stream.write(batch)


def rows_for_tasks(file: Location, task_ids: Collection[str]) -> list[bytes]:
    """The file's rows for each of these tasks, in their order, as lines of JSON."""
    faults = Faults()
    lines: dict[str, dict[str, bytes]] = {}  # by task, and then by sample
    for place, record in read_records(file, faults):
        task_id, sample = record.get("task_id"), str(record.get("sample", 0))
        if not isinstance(task_id, str):
            faults.add(place, "`task_id` is missing", "Give each row its task's id, as a string.")
        elif sample in lines.get(task_id, ()):
            faults.add(place, f"repeated task id {quoted(task_id)}", "Keep one row a task.")
        elif task_id in task_ids:
            lines.setdefault(task_id, {})[sample] = json_line(record)
    for task_id in task_ids:
        if task_id not in lines:
            faults.add(file, f"no row for {quoted(task_id)}", "Use a file that covers every task.")
    faults.check()
    return [line for task_id in task_ids for line in lines[task_id].values()]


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


def optional_text(value: object) -> str | None:
    return None if value is None else well_formed(str(value))


def _is_parquet(file: Location) -> bool:
    return file.name.endswith(".parquet")


def _as_table(rows: list[Record]) -> pa.Table:
    """Objects become JSON columns, since their keys and types differ from row to row."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        items = (item for value in values for item in (value if type(value) is list else [value]))
        if any(isinstance(item, dict) for item in items):
            columns[name] = pa.array(map(json.dumps, values), pa.json_())
        else:
            columns[name] = pa.array(values)
    return pa.table(columns)


def _json(file: Location, faults: Faults) -> Iterator[tuple[Place, object]]:
    limits.require_text_size(file)
    with file.open() as stream:
        is_first = True
        for number, raw in enumerate(iter(partial(stream.readline, limits.ROW_BYTES + 1), b""), 1):
            place = Place(file.shown, number)
            start = raw[:100].decode("utf-8-sig", "ignore").strip() if is_first else ""
            if start.startswith("[") or start == "{":
                yield from _document(raw + stream.read(limits.ARRAY_BYTES), place, faults)
                return
            if len(raw) > limits.ROW_BYTES:
                raise limits.too_large(place, limits.ROW_BYTES, "Remove the line.")
            if line := _decoded(raw, place).rstrip():
                is_first = False
                try:
                    yield place, json.loads(line)
                except (ValueError, RecursionError) as error:
                    faults.add(place, _not_json(error), ONE_OBJECT)


def _document(raw: bytes, start: Place, faults: Faults) -> Iterator[tuple[Place, object]]:
    """A file that is one JSON array, or one object on several lines."""
    if len(raw) > limits.ARRAY_BYTES:
        raise limits.too_large(start.file, limits.ARRAY_BYTES, "Save it as JSON Lines.")
    try:
        value = json.loads(_decoded(raw, start.file))
    except (ValueError, RecursionError) as error:
        place = Place(start.file, start.number + getattr(error, "lineno", 1) - 1)
        faults.add(
            place, _not_json(error), "Write one JSON array of objects, or one object a line."
        )
        return
    for number, item in enumerate(value if isinstance(value, list) else [value], 1):
        yield Place(start.file, number, "item"), item


def _decoded(raw: bytes, place: object) -> str:
    try:
        return raw.decode().removeprefix("\ufeff")  # quicker than the codec `utf-8-sig`
    except UnicodeDecodeError:
        raise InputError(f"{place}: this is not UTF-8 text. Save the file as UTF-8.") from None


def _not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg})"
    return f"not usable JSON ({error})"
