"""Reads test-suite rollouts, raw or already parsed."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.faults import Faults, quoted
from cqbench.core.terminal import counting
from cqbench.inputs.sources import Given, Source
from cqbench.suites import layout, syntax
from cqbench.suites.problems import Problems
from cqbench.suites.rows import Row, RowReader, optional_text, sources_of
from cqbench.suites.staging import KEY, Stage, Staged, places_in_runs
from cqbench.suites.suite import Suite, Test, suite_in_json, suite_in_reply

FACTS = {
    "parse_ok": pa.bool_(),
    "parse_error": pa.string(),
    "n_tests": pa.int32(),
    "finish_reason": pa.string(),
}
_TESTS = pa.large_list(pa.struct(dict.fromkeys(Test._fields, pa.large_string())))
_REMEDY = "Put each reply in `raw_text`, as text. Verdict files go to `cqbench suites import`."


def read_suites(sources: list[Source], problems: Problems | None) -> Iterator[tuple[Row, Suite]]:
    """Every rollout, valid or not. Raises at the end if any row could not be read."""
    faults = Faults()
    candidates = _candidates(sources, RowReader(problems, faults, of_tests=True), faults)
    yield from counting("Parsing rollouts", syntax.checked(candidates))
    faults.check()


def stage_suites(given: Given, problems: Problems) -> list[Staged]:
    stage = Stage(**FACTS, tests=_TESTS)
    for row, suite in read_suites(sources_of(given, of_tests=True), problems):
        stage.add(row, **facts(row, suite), tests=suite.tests)
    return stage.finish()


def each_test(suites: pa.Table) -> pa.Table:
    """A row for each test of staged suites, in their order."""
    owners, tests = pc.list_parent_indices(suites["tests"]), pc.list_flatten(suites["tests"])
    columns = {name: suites[name].take(owners) for name in KEY}
    code = {f"{name}_code": pc.struct_field(tests, name) for name in Test._fields}
    return pa.table({**columns, "test_idx": places_in_runs(owners), **code})


def facts(row: Row, suite: Suite) -> dict[str, object]:
    return {
        "parse_ok": bool(suite.tests),
        "parse_error": suite.fault,
        "n_tests": len(suite.tests),
        "finish_reason": optional_text(row.record.get("finish_reason")),
    }


def _candidates(
    sources: list[Source], reader: RowReader, faults: Faults
) -> Iterator[tuple[Row, Suite]]:
    # The root of the data set also holds verdicts.
    sources = [source for source in sources if not layout.holds_verdicts(source)] or sources
    for row in reader.read(sources):
        is_raw = row.record.get("raw_text") not in (None, "") or "extracted_code" not in row.record
        field = "raw_text" if is_raw else "extracted_code"
        text = row.record.get(field)
        if field not in row.record:
            faults.add(row.place, "`raw_text` is missing", _REMEDY)
        elif not isinstance(text, str | None):
            faults.add(row.place, f"`{field}` is {quoted(text)}", _REMEDY)
        elif reader.is_first(row):
            read = suite_in_reply if is_raw else suite_in_json
            yield row, read(text.lstrip()) if text else Suite(fault="no reply")
