"""The public `Evaluator`: scores strings in the caller's process, with warm analyzers."""

import os
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self, TypeVar

import pyarrow as pa
from pydantic import ValidationError

from cqbench.core.digests import code_key
from cqbench.core.errors import CqbenchError, InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.forks import finalize_here, fork_lock
from cqbench.core.locations import PathLike
from cqbench.core.paths import QUERIES
from cqbench.execution.trials import TrialWorker
from cqbench.inputs.records import well_formed
from cqbench.inputs.replies.extraction import extract_code
from cqbench.languages.registry import LANGUAGES, NAMES_IN_WORDS, language_named, language_of_reply
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.session import CLOSED, Session
from cqbench.scoring.tables import SAMPLES
from cqbench.scoring.task_tests import SHAPE, TESTED_LANGUAGE, TESTS, TaskPlan, TaskTrial, Tests
from cqbench.scoring.testing import TEST_RUNS, run_of
from cqbench.scoring.worker import Worker
from cqbench.toolchain.install import ensure_all


@dataclass(frozen=True)
class Finding:
    kind: str  # "defect" or "vulnerability"
    rule: str
    line: int  # in the code as scored
    message: str
    odc_type: str | None
    cwes: list[str] | None
    high_severity: bool | None


@dataclass(frozen=True)
class Verdict:
    """The fields are those of the view `gates`. A count is None if its analyzer did not finish."""

    task_id: str | None
    status: str
    clean_strict: bool | None
    strict_nontrivial: bool
    defects_total: int | None
    vulns_total: int | None
    vulns_high_sev: int | None
    static_analysis_status: str
    failure: str | None
    code: str
    findings: list[Finding]
    passed: bool | None = None  # None if there were no tests to run
    test_outcome: str | None = None
    test_error: str | None = None
    language: str = ""


_FINDING_COLUMNS = ["sample", *(field.name for field in fields(Finding))]
_GATE_COLUMNS = [field.name for field in fields(Verdict) if field.name not in ("code", "findings")]
_NO_TASK = ""  # in place of an id, since SQL joins no nulls
_GATES = f"SELECT {', '.join(_GATE_COLUMNS)} FROM gates ORDER BY sample"

Item = TypeVar("Item")
GivenTests = str | Mapping[str, Any] | None  # as in a task's `tests`


class Evaluator:
    """Gives the verdicts of the command line, one string or one batch at a time.

    Threads may share one, but take turns; for more throughput give each its own. A call may be
    interrupted, and a forked child starts analyzers of its own.
    """

    def __init__(self, benchmark: PathLike | None = "starter", method: Method = Method()) -> None:  # noqa: B008
        """With no `benchmark` there are no tasks, and the rules are the default ones."""
        found = Benchmark.find(benchmark)
        self._tasks, self._targets = found.tasks, found.targets
        self._judge = Judge(found, method)
        self._tests = found.tests if method.run_tests else None
        gates = (QUERIES / "scoring/views/gates.sql").read_text("utf-8")
        self._judge.database.connection.execute(
            f"CREATE TEMP VIEW verdicts AS FROM judged_samples; CREATE TEMP VIEW gates AS {gates};"
            # A fork copies no threads, so only a database that has none works in the child.
            "SET threads = 1; SET async_threads = 0"
        )
        self._querying = fork_lock()
        self._sessions: dict[int, Session] = {}  # by process id
        self._closed = False
        self._session()

    @property
    def task_ids(self) -> list[str]:
        return list(self._targets)

    def score(
        self, task_id: str, text: str, *, extract: bool = False, tests: GivenTests = None
    ) -> Verdict:
        """Score code for a task; with `extract`, the code in a raw reply."""
        return self.score_batch([(task_id, text)], extract=extract, tests=[tests])[0]

    def score_text(
        self,
        text: str,
        language: str | None = None,
        *,
        extract: bool = False,
        tests: GivenTests = None,
    ) -> Verdict:
        """Score code that answers no task. A raw reply's fence may give the language."""
        return self.score_batch(
            [(None, text)], language=[language], extract=extract, tests=[tests]
        )[0]

    def score_batch(
        self,
        samples: Iterable[tuple[str | None, str]],
        *,
        language: str | Sequence[str | None] | None = None,
        extract: bool = False,
        tests: Sequence[GivenTests] | None = None,
    ) -> list[Verdict]:
        """Score (task id, text) pairs, in order. Much quicker than one call each.

        The id is None for a text that answers no task. `language` is then its language: one for
        all samples, or a list. `tests` is a list too: tests in place of each task's, or None.
        """
        if self._closed:
            raise CqbenchError(CLOSED)
        require_type(bool, extract=extract)
        if isinstance(samples, str | Mapping) or not isinstance(samples, Iterable):
            raise InputError(
                f"`samples` is {quoted(samples)}. Give a list of (task id, text) pairs."
            )
        samples = list(samples)
        if isinstance(language, str):
            language = [language] * len(samples)
        named = _one_each("language", language, len(samples))
        rows = [
            self._row(number, sample, named[number], extract)
            for number, sample in enumerate(samples)
        ]
        for row, given in zip(rows, _one_each("tests", tests, len(rows)), strict=True):
            row["tests"] = self._tests_for(row, given)
        if not rows:
            return []
        languages = {row["language"] for row in rows}
        self._judge.rulebook.require_rules_for(languages)
        ensure_all(self._judge.analysis.environments(languages))
        trials = [
            TaskTrial(row["code"], row["name"], row["tests"])
            for row in rows
            if row["tests"] and row["code"].strip()
        ]
        plan = TaskPlan(lambda: iter(trials))
        ensure_all(plan.environments if trials else ())
        return self._session().call(partial(self._verdicts, rows, plan))

    def close(self) -> None:
        """End this process's analyzers. A call that is under way in another thread raises."""
        self._closed = True
        if session := self._sessions.get(os.getpid()):
            session.close()
        with self._querying:
            self._judge.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _session(self) -> Session:
        pid = os.getpid()
        if pid not in self._sessions:
            session = Session(self._judge.analysis.start(overlap=True))
            finalize_here(self, session.dismiss).atexit = False
            # Another thread may have started a session too, or closed the evaluator.
            if self._sessions.setdefault(pid, session) is not session or self._closed:
                session.close()
        return self._sessions[pid]

    def _verdicts(
        self, rows: list[dict[str, Any]], plan: TaskPlan, worker: Worker, runner: TrialWorker
    ) -> list[Verdict]:
        distinct: dict[str, dict[str, str]] = {}
        for row in rows:
            distinct.setdefault(row["language"], {})[row["key"]] = row["code"]
        with self._querying:  # Arrow imports modules on first use, which a fork must not interrupt
            samples = pa.Table.from_pylist(rows, SAMPLES)
        facts = pa.concat_tables(
            worker.run(language, pa.table({"key": list(codes), "code": list(codes.values())}))
            for language, codes in distinct.items()
        )
        errors = plan.outcomes_here(runner)
        runs = [
            run_of(row["task_id"], row["sample"], row["code"], errors)
            for row in rows
            if row["tests"]
        ]
        with self._querying:
            if self._tests is not None:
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
            Verdict(**verdict | {"task_id": row["task_id"] or None}, code=row["code"], findings=own)
            for verdict, row, own in zip(verdicts, rows, findings, strict=True)
        ]

    def _tests_for(self, row: dict[str, Any], given: GivenTests) -> Tests | None:
        if given is None:
            return (self._tests or {}).get(row["task_id"])
        if self._tests is None:
            raise InputError("Tests are run only with Method(run_tests=True).")
        if row["language"] != TESTED_LANGUAGE:
            name = row["task_id"] or f"sample {row['sample']}"
            raise InputError(f"Only Python's tests can be run, and {name} is not Python.")
        try:
            return TESTS.validate_python(given)
        except ValidationError:
            raise InputError(
                f"The tests of sample {row['sample']} are {quoted(given)}. {SHAPE}"
            ) from None

    def _row(
        self, number: int, sample: tuple[str | None, str], language: str | None, extract: bool
    ) -> dict[str, Any]:
        if isinstance(sample, str | Mapping) or not isinstance(sample, Sized) or len(sample) != 2:
            raise InputError(f"Sample {number} is {quoted(sample)}. Give a (task id, text) pair.")
        task_id, text = sample
        target = self._targets.get(task_id) if isinstance(task_id, str) else None
        if target is None and task_id is not None:
            remedy = (
                "`task_ids` lists the benchmark's" if self._targets else "There is no benchmark"
            )
            raise InputError(f"Unknown task id {quoted(task_id)}. {remedy}.")
        if not isinstance(text, str):
            name = task_id or f"sample {number}"
            raise InputError(f"The text for {name} is not a string but {quoted(text)}.")
        position, language, function = target or (None, _language(language, text, extract), None)
        syntax = LANGUAGES[language].reply_syntax
        code = well_formed(extract_code(text, syntax, function) if extract else text)
        return {
            "task_id": task_id or _NO_TASK,
            "sample": number,
            "submitted": True,
            "code": code,
            "key": code_key(language, code),
            "position": position,
            "language": language,
            "name": function,
        }


def _language(given: object, text: str, extract: bool) -> str:
    """A reply that names none is still scored, so that a model's refusal is no caller's error."""
    if given is None and extract:
        return language_of_reply(text) or next(iter(LANGUAGES))
    if language := language_named(given):
        return language
    raise InputError(f"`language` is {quoted(given)}. Without a task, give {NAMES_IN_WORDS}.")


def _one_each(name: str, given: Sequence[Item] | None, count: int) -> Sequence[Item | None]:
    if given is None:
        return [None] * count
    if not isinstance(given, list | tuple) or len(given) != count:
        raise InputError(f"Give `{name}` a list with an item for each sample.")
    return given
