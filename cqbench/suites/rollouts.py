"""Reads test-suite rollouts, raw or already parsed, for `parse`, `faithfulness` and `agreement`."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counting
from cqbench.inputs.answers import Answer, Columns
from cqbench.inputs.samples import Row, SampleReader
from cqbench.inputs.sources import Given, Source
from cqbench.inputs.staging import Stage
from cqbench.suites import layout, syntax
from cqbench.suites.problems import Problems
from cqbench.suites.rows import reader_for, sources_of
from cqbench.suites.staging import KEY, StagedRows, key_of, places_in_runs, sorted_by_model
from cqbench.suites.suite import Suite, Test, suite_in_json, suite_in_reply

FACTS = {
    "parse_ok": pa.bool_(),
    "parse_error": pa.string(),
    "n_tests": pa.int32(),
    "finish_reason": pa.string(),
}
_TESTS = pa.large_list(pa.struct(dict.fromkeys(Test._fields, pa.large_string())))


def rollout_files(given: Given, columns: Columns, others: list[Location]) -> list[Source]:
    """The root of the data set also holds verdicts, which are left out."""
    sources = sources_of(given, columns, others, of_tests=True)
    return [source for source in sources if not layout.holds_verdicts(source)] or sources


def read_suites(reader: SampleReader[int], files: list[Source]) -> Iterator[tuple[Row[int], Suite]]:
    """Every rollout, valid or not."""
    candidates = ((row, _suite_in(row.answer)) for row in reader.read(files))
    return counting("Parsing rollouts", syntax.checked(candidates))


def stage_suites(
    given: Given, problems: Problems, columns: Columns, store: Location
) -> list[StagedRows]:
    reader = reader_for(problems, columns, of_tests=True)
    with Scratch() as scratch:
        stage = Stage(scratch / "suites", pa.schema(KEY | FACTS | {"tests": _TESTS}))
        for row, suite in read_suites(
            reader, rollout_files(given, columns, [store, problems.file])
        ):
            stage.add(row.group, key_of(row) | facts(row, suite) | {"tests": suite.tests})
        reader.tell_what_was_read()
        return sorted_by_model(stage, reader.models)


def each_test(suites: pa.Table) -> pa.Table:
    """A row for each test of staged suites, in their order."""
    owners, tests = pc.list_parent_indices(suites["tests"]), pc.list_flatten(suites["tests"])
    columns = {name: suites[name].take(owners) for name in KEY}
    code = {f"{name}_code": pc.struct_field(tests, name) for name in Test._fields}
    return pa.table({**columns, "test_idx": places_in_runs(owners), **code})


def facts(row: Row[int], suite: Suite) -> dict[str, object]:
    return {
        "parse_ok": bool(suite.tests),
        "parse_error": suite.fault,
        "n_tests": len(suite.tests),
        "finish_reason": row.answer.finish_reason,
    }


def _suite_in(answer: Answer) -> Suite:
    """The reply decides where there is one, since the data set defines `parse_ok` by it."""
    if answer.reply:
        return suite_in_reply(answer.reply.lstrip())
    return suite_in_json(answer.code.lstrip()) if answer.code else Suite(fault="no reply")
