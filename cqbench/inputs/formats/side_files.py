"""Tells samples from the settings, logs, scores and copies that tools put beside them."""

import json
import re
from collections.abc import Collection
from itertools import islice

from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.inputs.formats.batches import runner_of
from cqbench.inputs.records import Record, read_values

_SCORES = re.compile(r"(?:.*[._])?(?:eval_results|pass_at_k)\.json|references(?:_.*)?\.json")
# A file that matches the first pattern repeats the one that the second names, if that is there.
_COPIES = (
    (r"(.*)\.raw\.jsonl", r"\1.jsonl"),  # EvalPlus, before it cut the code out
    (r"(.*)\.jsonl", r"\1-sanitized.jsonl"),
    (r"(.*?)(?:-sanitized)?\.jsonl", r"\1-sanitized-calibrated.jsonl"),  # BigCodeBench
    (r"(.*\.jsonl)_results\.jsonl", r"\1"),  # human-eval
    (r"(generations.*)_intermediate\.json", r"\1.json"),  # bigcode-evaluation-harness
    (r"cache-\w+\.arrow", "state.json"),  # what Hugging Face's `map` made of a saved data set
)
_OF_A_TASK = {"prompt", "signature"}
_MAY_BE_CODE = re.compile(r"\\n|\w\(")  # in JSON text: a line end, or a call
_LARGEST_BYTES, _ROWS_LOOKED_AT = 50 << 20, 20


def is_side_file(file: Location, paths: Collection[str], fields: Collection[str]) -> bool:
    """`paths` are those of all files found. One whose rows have any of `fields` holds samples."""
    folder = file.path.removesuffix(file.name)
    for pattern, original in _COPIES:
        if (found := re.fullmatch(pattern, file.name)) and folder + found.expand(original) in paths:
            return True
    if _SCORES.fullmatch(file.name):
        return True
    if file.name.endswith(".eval") or (file.size() > _LARGEST_BYTES and ".json" in file.name):
        return False
    rows = [row for _, row in islice(read_values(file, Faults()), _ROWS_LOOKED_AT)]
    if not rows:
        return not file.read_bytes().strip() or not file.name.endswith((".json", ".jsonl"))
    records = [row for row in rows if isinstance(row, dict)]
    if any(_has_an_outcome(row, fields) for row in records):
        return False
    if records and len(rows) == 1 and file.name.endswith(".json"):
        return not _wraps_samples(records[0], fields)
    if records and _is_result_or_request(records[0]):
        return True
    rest = [{key: row[key] for key in row.keys() - _OF_A_TASK} for row in records] or rows
    return not _MAY_BE_CODE.search(json.dumps(rest, default=str))


def _has_an_outcome(row: Record, fields: Collection[str]) -> bool:
    has_failed = row.keys() >= {"task_id", "error"} and "passed" not in row and row["error"]
    return bool(runner_of(row) or row.keys() & {*fields, "resps"} or has_failed)


def _wraps_samples(document: Record, fields: Collection[str]) -> bool:
    """Unlike settings or a summary: an Inspect log, rows under a key, or code by task."""
    firsts = [each[0] if isinstance(each, list) and each else each for each in document.values()]
    rows = (each for each in firsts if isinstance(each, dict))
    has_rows = any(isinstance(row.get(name), str) for row in rows for name in fields)
    is_by_task = all(isinstance(each, str) and "\n" in each for each in firsts)
    return document.keys() >= {"eval", "samples"} or has_rows or bool(firsts and is_by_task)


def _is_result_or_request(row: Record) -> bool:
    is_request = row.keys() & {"custom_id", "key"} and row.keys() & {"body", "params", "request"}
    return "static_analysis_status" in row or bool(is_request)


def is_other_snapshot(entry: Location) -> bool:
    """A Hugging Face cache keeps earlier revisions beside the one that `refs/main` names."""
    if len(entry.parents) < 2 or entry.parents[0].name != "snapshots":
        return False
    current = entry.parents[1] / "refs/main"
    return current.exists() and current.read_text().strip() != entry.name
