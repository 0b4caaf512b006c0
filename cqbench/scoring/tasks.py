"""Reads a benchmark's tasks and the sizes of their references, for `Benchmark` and `build`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal, NotRequired, TypeVar

import pyarrow as pa
from pydantic import Field, StrictStr, TypeAdapter
from typing_extensions import TypedDict

from cqbench.core.faults import Faults, Place, quoted
from cqbench.core.locations import Location
from cqbench.inputs.records import read_records
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS

if TYPE_CHECKING:
    LanguageName = str
else:
    LanguageName = Literal[*LANGUAGES]
Name = Annotated[StrictStr, Field(min_length=1)]
Size = Annotated[float, Field(allow_inf_nan=False)] | None


class Signature(TypedDict):
    text: NotRequired[Annotated[str, Field(min_length=0)]]
    name: Name
    arity: NotRequired[Annotated[int, Field(ge=0, le=10_000)] | None]


class Keyed(TypedDict):
    task_id: Name


class Task(Keyed):
    language: LanguageName
    stratum: Name
    signature: Signature
    benchmark_version: Name


class _Counts(TypedDict):
    token_count: Size
    ast_node_count: Size


class _Complexity(TypedDict, total=False):
    nloc: Size
    halstead_v: Size


class Reference(Keyed):
    human_metrics: _Counts
    human_complexity: NotRequired[_Complexity | None]


TASKS = pa.schema(
    {
        "task_id": pa.string(),
        "position": pa.int32(),
        "language": pa.string(),
        "stratum": pa.string(),
        "benchmark_version": pa.string(),
        "signature": pa.string(),
        "name": pa.string(),
        "arity": pa.int32(),
        "reference_token_count": pa.float64(),
        "reference_ast_node_count": pa.float64(),
        "reference_has_complexity": pa.bool_(),
        "reference_nloc": pa.float64(),
        "reference_halstead_volume": pa.float64(),
    }
)
Row = TypeVar("Row", bound=Keyed)


def read_tasks(file: Location, faults: Faults) -> dict[str, Task]:
    remedy = (
        f"A task needs `task_id`, `language` ({NAMES_IN_WORDS}), `stratum`, `signature` "
        "{`text`, `name`, `arity`} and `benchmark_version`."
    )
    tasks = {
        task["task_id"]: task for _, task in _keyed_rows(file, TypeAdapter(Task), remedy, faults)
    }
    if not tasks:
        faults.add(file, "no tasks", "Name a benchmark's tasks.jsonl.")
    return tasks


def read_task_table(tasks_file: Location, references_file: Location) -> pa.Table:
    """The tasks with their references, in order."""
    faults = Faults()
    tasks = read_tasks(tasks_file, faults)
    remedy = "A reference needs `task_id` and `human_metrics` {`token_count`, `ast_node_count`}."
    rows = list(_keyed_rows(references_file, TypeAdapter(Reference), remedy, faults))
    faults.check()

    same_ids = "Tasks and references must have the same ids: take both from one benchmark."
    references = {reference["task_id"]: reference for _, reference in rows}
    for place, reference in rows:
        if reference["task_id"] not in tasks:
            faults.add(place, f"{quoted(reference['task_id'])} is not a task", same_ids)
    for task_id in tasks:
        if task_id not in references:
            faults.add(references_file, f"no reference for {quoted(task_id)}", same_ids)
    faults.check()
    return task_table((task, references[task_id]) for task_id, task in tasks.items())


def task_table(pairs: Iterable[tuple[Any, Any]], start: int = 0) -> pa.Table:
    """From at least one task with its reference. Positions count from `start`."""
    joined = (_joined(position, *pair) for position, pair in enumerate(pairs, start))
    return pa.table(dict(zip(TASKS.names, zip(*joined, strict=True), strict=True)), TASKS)


def _keyed_rows(
    file: Location, shape: TypeAdapter[Row], remedy: str, faults: Faults
) -> Iterator[tuple[Place, Row]]:
    seen: set[str] = set()
    for place, record in read_records(file, faults):
        if (row := faults.validate(shape, record, place, remedy)) is None:
            continue
        if row["task_id"] in seen:
            faults.add(
                place, f"{quoted(row['task_id'])} is repeated", "Keep one row for each task."
            )
        seen.add(row["task_id"])
        yield place, row


def _joined(position: int, task: Task, reference: Reference) -> tuple[object, ...]:
    signature, counts = task["signature"], reference["human_metrics"]
    complexity = reference.get("human_complexity") or {}
    return (
        task["task_id"],
        position,
        task["language"],
        task["stratum"],
        task["benchmark_version"],
        signature.get("text"),
        signature["name"],
        signature.get("arity"),
        counts["token_count"],
        counts["ast_node_count"],
        reference.get("human_complexity") is not None,
        complexity.get("nloc"),
        complexity.get("halstead_v"),
    )
