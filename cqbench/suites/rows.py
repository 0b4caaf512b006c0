"""Sets the sample reader up for DS-1000: rollouts, solutions and verdicts all come through here."""

from collections.abc import Callable, Collection
from functools import partial

from cqbench.core.errors import InputError
from cqbench.core.faults import RowError, quoted
from cqbench.core.locations import Location
from cqbench.inputs.answers import Answer, Columns, answers_in
from cqbench.inputs.records import Record, whole_number
from cqbench.inputs.samples import SampleReader, Tasks
from cqbench.inputs.sources import Given, Source, find_sources
from cqbench.suites.problems import DS1000, Problems

ROLE = "tests_py"
_ID_FIELDS = "`instance_id`, `metadata.problem_id`, `problem_id`, `task_id` or `id`"


def sources_of(
    given: Given, columns: Columns, others: Collection[Location], *, of_tests: bool, field: str = ""
) -> list[Source]:
    """The files. Of a data set's cells, only DS-1000's with suites, or those with solutions."""
    sources = find_sources(given, columns, others, wanted=field)
    if not sources:
        raise InputError("There is nothing to read. Name at least one file or folder.")
    kept = [
        source
        for source in sources
        if source.cell.get("domain", DS1000) == DS1000 and _fits(source.cell.get("role"), of_tests)
    ]
    if not kept:
        wanted = f"role={ROLE}" if of_tests else "no role of tests"
        raise InputError(
            f"{sources[0].file} is not in a cell with domain={DS1000} and {wanted}. Check the "
            "path; to read a file whatever its folders are called, give it as NAME=FILE."
        )
    return kept


def reader_for(
    problems: Problems | None,
    columns: Columns,
    payload: Callable[[Record, Columns], list[Answer]] = answers_in,
    *,
    of_tests: bool,
) -> SampleReader[int]:
    """Without `problems`, any whole number is a problem's id."""
    find_id = partial(_find_id, problems, of_tests)
    tasks = Tasks(problems.by_id if problems else (), find_id, ("domain", "role"), ("temp",))
    return SampleReader(tasks, columns, payload=payload)


def _fits(role: object, of_tests: bool) -> bool:
    return role is None or (role == ROLE if of_tests else not str(role).startswith("tests"))


def _find_id(problems: Problems | None, of_tests: bool, record: Record, column: str) -> int:
    if not _fits(record.get("role"), of_tests):
        wanted = "test suites" if of_tests else "solutions"
        raise RowError(f"`role` is {quoted(record['role'])}", f"Give only {wanted}.")
    ids = [record.get(column)]
    if column == Columns.task_id:
        metadata = record.get("metadata")
        nested = metadata.get("problem_id") if isinstance(metadata, dict) else None
        ids = [record.get("instance_id"), nested, record.get("problem_id"), *ids, record.get("id")]
    given = next((value for value in ids if value is not None), None)
    if (instance_id := whole_number(given)) is None:
        fault = "no problem is named" if given is None else f"{quoted(given)} is no id"
        remedy = f"Give each row its problem's number, in {_ID_FIELDS}; or see --id-column."
        raise RowError(fault, remedy)
    if problems and instance_id not in problems.by_id:
        remedy = f"Remove the rows that are not for {problems.file}, or check --problems."
        raise RowError(f"unknown problem {instance_id}", remedy)
    return instance_id
