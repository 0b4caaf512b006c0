"""Turns a shard of an `Evaluator`'s samples into verdicts, by the same views as a sweep."""

from dataclasses import fields
from typing import Any

import pyarrow as pa

from cqbench.core.digests import digest
from cqbench.core.forks import fork_lock
from cqbench.core.paths import QUERIES
from cqbench.engine.jobs import ShardWorker
from cqbench.execution.plan import Summary
from cqbench.scoring.judging import Judge
from cqbench.scoring.tables import SAMPLES
from cqbench.scoring.task_tests import TaskPlan, TaskTrial
from cqbench.scoring.testing import TEST_RUNS, run_of
from cqbench.scoring.verdict import Finding, Verdict

# The columns of `samples`, and `position`, `name` and `tests` from the sample's task or its caller.
Row = dict[str, Any]

_FINDING_COLUMNS = ["sample", *(field.name for field in fields(Finding))]
_GATE_COLUMNS = [field.name for field in fields(Verdict) if field.name not in ("code", "findings")]
_GATES = f"SELECT {', '.join(_GATE_COLUMNS)} FROM gates ORDER BY sample"


class LiveJudge:
    """Threads may share one."""

    def __init__(self, judge: Judge, tasks: pa.Table, *, only_tests_libraries: bool) -> None:
        self._plan = _TestsLibrariesPlan if only_tests_libraries else TaskPlan
        self._judge = judge
        self._tasks = tasks
        gates = (QUERIES / "scoring/views/gates.sql").read_text("utf-8")
        judge.database.connection.execute(
            f"CREATE TEMP VIEW verdicts AS FROM judged_samples; CREATE TEMP VIEW gates AS {gates};"
            # A fork copies no threads, so only a database that has none works in the child.
            "SET threads = 1; SET async_threads = 0"
        )
        self._querying = fork_lock()

    def verdicts(self, worker: ShardWorker, language: str, given: list[Row]) -> list[Verdict]:
        """Their `code` is left empty, which keeps it out of the cache."""
        rows = [row | {"sample": number} for number, row in enumerate(given)]
        codes = {row["key"]: row["code"] for row in rows}
        with self._querying:  # Arrow imports modules on first use, which a fork must not interrupt
            samples = pa.Table.from_pylist(rows, SAMPLES)
        facts = worker.run(language, pa.table({"key": list(codes), "code": list(codes.values())}))
        runs = _test_runs(self._plan, worker, [row for row in rows if row["tests"]])
        with self._querying:
            self._judge.database.register(test_runs=pa.Table.from_pylist(runs, TEST_RUNS))
            positions = sorted({row["position"] for row in rows} - {None})
            tasks = self._tasks.take(pa.array(positions, pa.int32()))
            judged = self._judge.judge(samples, facts, tasks, _GATES)
            verdicts = judged["verdicts"].to_pylist()
            found = judged["findings"].select(_FINDING_COLUMNS).to_pylist()
        findings: list[list[Finding]] = [[] for _ in rows]
        for finding in found:
            findings[finding.pop("sample")].append(Finding(**finding))
        return [
            Verdict(**verdict | {"task_id": row["task_id"] or None}, code="", findings=own)
            for verdict, row, own in zip(verdicts, rows, findings, strict=True)
        ]

    def close(self) -> None:
        with self._querying:
            self._judge.database.close()


class _TestsLibrariesPlan(TaskPlan):
    def summary(self, trial: TaskTrial) -> Summary:
        key = digest(trial.code, trial.target, trial.tests.digest)[:32]
        return super().summary(trial._replace(code=""))._replace(key=key)


def _test_runs(plan: type[TaskPlan], worker: ShardWorker, rows: list[Row]) -> list[dict[str, Any]]:
    trials = [
        TaskTrial(row["code"], row["name"], row["tests"]) for row in rows if row["code"].strip()
    ]
    errors = plan(lambda: iter(trials)).outcomes_here(worker)
    return [run_of(row["task_id"], row["sample"], row["code"], errors) for row in rows]
