"""Adds each task's prompt and reference solution to a store's `tasks`, for `view` and `show`."""

from contextlib import suppress

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.inputs.records import read_records, well_formed
from cqbench.scoring.benchmark import Benchmark, reference_author


def tasks_with_texts(benchmark: Benchmark) -> pa.Table:
    """No score depends on the texts, so they are not in the digest, and a fault leaves a null."""
    tasks, prompts, references = benchmark.tasks, {}, {}
    with suppress(InputError):
        prompts = _texts(benchmark.tasks_file, "prompt", "docstring") if tasks else {}
        baselines = benchmark.files_in("baselines")
        if author := reference_author(baselines):
            references = _texts(baselines[author], "code")
    ids = tasks["task_id"].to_pylist()
    for column, texts in {"prompt": prompts, "reference_code": references}.items():
        tasks = tasks.append_column(column, pa.array(map(texts.get, ids), pa.string()))
    return tasks


def _texts(file: Location, *fields: str) -> dict[str, str]:
    """By task id, the first of these fields that a row has."""
    return {
        str(row.get("task_id")): well_formed(text)
        for _, row in read_records(file, Faults())
        if isinstance(text := next(filter(None, map(row.get, fields)), None), str)
    }
