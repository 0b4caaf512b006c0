"""Runs models' samples against their tasks' tests, and puts the outcomes into their verdicts.

This is a step of its own after the analysis, so a stored model's tests can be run, or run again,
whatever protocol it was scored under. `evaluate` and `storing` call it.
"""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from cqbench.core.digests import digest, source_digest
from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.engine.cache import Checkpoints
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors
from cqbench.execution.trials import Trials, may_depend_on_machine
from cqbench.sandbox.sandbox import probe
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.manifest import TestsEntry
from cqbench.scoring.model_tables import Addition
from cqbench.scoring.tables import VERDICTS
from cqbench.scoring.task_tests import TaskPlan, TaskTrial, Tests
from cqbench.store import catalog
from cqbench.store.database import Database
from cqbench.store.files import read_table, table_writer
from cqbench.toolchain.suite_pins import PINS_DIGEST

# What is known of each sample that has tests. queries/scoring/testing/ judges it.
TEST_RUNS = pa.schema(
    {
        "task_id": pa.string(),
        "sample": pa.int32(),
        "blank": pa.bool_(),
        "error": pa.string(),
        "by_machine": pa.bool_(),
    }
)
_COLUMNS = "passed, test_outcome, test_error"
_WITH_OUTCOMES = f"""
SELECT verdicts.* EXCLUDE ({_COLUMNS}), outcomes.* EXCLUDE (task_id, sample)
FROM verdicts LEFT JOIN outcomes USING (task_id, sample)
ORDER BY position, sample
"""
_ROWS_AT_ONCE = 10_000


def run_of(task_id: str, sample: int, code: str, errors: Iterator[Errors]) -> dict[str, Any]:
    """A row of `TEST_RUNS`. Code that is not blank was run, and takes the next of the `errors`."""
    blank = not code.strip()
    error = None if blank else next(errors)[0]
    values = task_id, sample, blank, error, may_depend_on_machine(error)
    return dict(zip(TEST_RUNS.names, values, strict=True))


def tests_digest(tests: Mapping[str, Tests]) -> str:
    return digest({task_id: each.digest for task_id, each in tests.items()})


def require_runnable(benchmark: Benchmark, resources: Resources) -> None:
    """Refuse --run-tests before any time is spent on answers or their analysis."""
    if not benchmark.tests:
        raise InputError(
            f"No Python task of {benchmark.tasks_file} has `tests`. Leave out --run-tests."
        )
    if resources.address in (None, "local"):
        probe()


@dataclass(frozen=True)
class Tester:
    benchmark: Benchmark
    resources: Resources
    checkpoints: Checkpoints
    scratch: Path

    @cached_property
    def entry(self) -> TestsEntry:
        """What a model's entry says once its tests have been run here."""
        runner = digest(PINS_DIGEST, source_digest(*Trials.sources))[:20]
        return TestsEntry(digest=tests_digest(self.benchmark.tests), fingerprint=runner)

    def test(self, additions: Mapping[str, Addition]) -> dict[str, Addition]:
        """The same models with their outcomes. Each distinct sample is run once."""
        tests, targets = self.benchmark.tests, self.benchmark.targets

        def trials() -> Iterator[TaskTrial]:
            for addition in additions.values():
                for task_id, _, code in self._samples(addition):
                    if code.strip():
                        yield TaskTrial(code, targets[task_id].name, tests[task_id])

        errors = TaskPlan(trials).outcomes(self.resources, self.checkpoints, self.scratch / "runs")
        tested = {}
        for name, addition in additions.items():
            rows = [run_of(*sample, errors) for sample in self._samples(addition)]
            entry = self.entry.model_copy(
                update={"settled": not any(r["by_machine"] for r in rows)}
            )
            tested[name] = with_outcomes(addition, judged(rows), entry)
        return tested

    def _samples(self, addition: Addition) -> Iterator[tuple[str, int, str]]:
        with pq.ParquetFile(addition.files["samples"]) as file:
            for batch in file.iter_batches(2000, columns=["task_id", "sample", "code"]):
                for task_id, sample, code in zip(*batch.to_pydict().values(), strict=True):
                    if task_id in self.benchmark.tests:
                        yield task_id, sample, code


def judged(runs: list[dict[str, Any]]) -> pa.Table:
    """The outcome of each of these rows of `TEST_RUNS`."""
    with Database({"test_runs": pa.Table.from_pylist(runs, TEST_RUNS)}, "scoring/testing") as views:
        return views.query("FROM test_verdicts")


def outcomes_in(verdicts: Location) -> pa.Table:
    columns = judged([]).column_names
    return pa.concat_tables(rows.select(columns) for rows in read_table(verdicts, "verdicts"))


def with_outcomes(addition: Addition, outcomes: pa.Table, tests: TestsEntry | None) -> Addition:
    """A copy of the model's tables, with these outcomes in place of any that it had."""
    changed = Addition(
        addition.entry.model_copy(update={"tests": tests}), addition.folder / "tested"
    )
    changed.folder.mkdir()
    for table in addition.files.keys() - {"verdicts"}:
        shutil.copyfile(addition.files[table], changed.files[table])
    tables = {"verdicts": ds.dataset(addition.files["verdicts"], VERDICTS), "outcomes": outcomes}
    with (
        Database(tables) as database,
        table_writer(changed.files["verdicts"], "verdicts") as writer,
    ):
        for batch in database.connection.sql(_WITH_OUTCOMES).to_arrow_reader(_ROWS_AT_ONCE):
            writer.write_table(catalog.conformed("verdicts", pa.Table.from_batches([batch])))
    return changed
