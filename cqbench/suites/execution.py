"""Runs each distinct trial once through the driver, and returns the outcomes in the given order.

A trial is one solution with the tests to run on it. `storing` calls `execute` for every command
that runs tests, and `trials` has the worker.
"""

import hashlib
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute
from cqbench.engine.jobs import Resources
from cqbench.engine.results import Results
from cqbench.sandbox.sandbox import probe
from cqbench.suites.problems import Problem, Problems, data_sets_in
from cqbench.suites.suite import Test
from cqbench.suites.trials import TRIALS, Trials, heavy_libraries
from cqbench.toolchain.install import is_installed
from cqbench.toolchain.suite_pins import LIBRARIES

# Default time limits: for a model-written test, and for the official test that a problem ships.
TEST_SECONDS, OFFICIAL_SECONDS = 10.0, 120.0
_LONGEST_SECONDS = 86_400
_OFFICIAL_TEST = Test(
    "", "test_execution(solution)\nif 'test_string' in globals():\n    test_string(solution)\n"
)
# Typical CPU seconds for one test, to size the shards.
_SECONDS = {"Matplotlib": 0.1, "Sklearn": 0.03, "Tensorflow": 0.04, "Pytorch": 0.02}
_USUAL_SECONDS, _OFFICIAL_FACTOR = 0.006, 2.5
_BATCH_TESTS, _BATCH_KEYS = 2000, 20_000

Errors = list[str | None]  # one for each test; None for a pass


def time_limit(seconds: float) -> float:
    if type(seconds) not in (int, float) or not 0 < seconds <= _LONGEST_SECONDS:
        raise InputError(f"--timeout is {seconds!r}. Give seconds, above 0 and up to a day.")
    return float(seconds)


class Trial(NamedTuple):
    problem: Problem
    solution: str
    seconds: float  # for each test
    tests: Sequence[Test] = ()  # if empty, the problem's official test is run

    @property
    def texts(self) -> list[str]:
        return [self.solution, *(code for test in self.tests for code in test)]


class _Plan:
    """The key and the partition of each trial. The trials themselves may not fit in memory."""

    def __init__(self, problems: Problems, trials: Callable[[], Iterator[Trial]]) -> None:
        self._trials = trials
        self._problems = problems
        self._data_digests: dict[str, str] = {}
        self._context_of = cache(lambda instance_id: self._context(problems.by_id[instance_id]))
        self._partitions: list[str] = []
        self._seconds: dict[str, float] = defaultdict(float)
        self.keys: list[str] = []
        self.by_partition: dict[str, set[str]] = defaultdict(set)
        self.seaborn_data: dict[str, bytes] = {}
        self.distinct_tests = 0
        for trial in trials():
            self._add(trial)

    @property
    def job(self) -> Trials:
        each = {
            partition: self._seconds[partition] / len(keys)
            for partition, keys in self.by_partition.items()
        }
        return Trials(each, self.seaborn_data)

    @property
    def seconds(self) -> float:
        return sum(self._seconds.values())

    def read(self, partition: str) -> Iterator[pa.Table]:
        rows, tests = [], 0
        for trial, key, own_partition in zip(
            self._trials(), self.keys, self._partitions, strict=True
        ):
            if own_partition == partition:
                rows.append(self._row(trial) | {"key": key})
                tests += len(trial.tests) or 1
            if tests >= _BATCH_TESTS:
                yield pa.Table.from_pylist(rows, TRIALS)
                rows, tests = [], 0
        yield pa.Table.from_pylist(rows, TRIALS)

    def _add(self, trial: Trial) -> None:
        problem = trial.problem
        # Both properties raise for a problem that cannot be run, so it is refused before any work.
        _ = problem.frame if trial.tests else problem.official_program
        context, heavy = self._context_of(problem.instance_id)
        texts = trial.texts
        content = context.copy()
        data = [self._data_digest(name) for name in self._data_sets(trial)]
        content.update(f"{trial.seconds} {data} {[*map(len, texts)]} {''.join(texts)}".encode())
        key = content.hexdigest()[:32]
        # A partition's name lists tags, such as `plots tests`. `trials` finds the libraries in it.
        tags = ["plots" if problem.plots else "data", "tests" if trial.tests else "official"]
        partition = sys.intern(" ".join([*tags, *sorted(heavy | heavy_libraries(*texts))]))
        self.keys.append(key)
        self._partitions.append(partition)
        if key not in self.by_partition[partition]:
            self.by_partition[partition].add(key)
            self.distinct_tests += len(trial.tests) or 1
            each = _SECONDS.get(problem.library, _USUAL_SECONDS)
            self._seconds[partition] += each * (len(trial.tests) or _OFFICIAL_FACTOR)

    def _context(self, problem: Problem) -> tuple["hashlib._Hash", set[str]]:
        """A digest of what a problem's trials share, and the heavy libraries that it imports."""
        self._problems.require_data(problem)
        shared = hashlib.sha256(repr((problem.code_context, problem.plots)).encode())
        return shared, heavy_libraries(problem.code_context)

    def _data_sets(self, trial: Trial) -> list[str]:
        named = data_sets_in(*trial.texts).intersection(self._problems.data_files)
        return sorted(named | trial.problem.data_sets)

    def _data_digest(self, name: str) -> str:
        if name not in self.seaborn_data:
            self.seaborn_data[name] = self._problems.data_files[name].read_bytes()
            self._data_digests[name] = hashlib.sha256(self.seaborn_data[name]).hexdigest()
        return self._data_digests[name]

    def _row(self, trial: Trial) -> dict[str, Any]:
        problem = trial.problem
        row = {"seconds": trial.seconds, "seaborn_data": self._data_sets(trial)}
        if trial.tests:
            before, after = problem.frame.around(trial.solution)
            return row | {"before": before, "after": after, "tests": trial.tests}
        official = {"before": problem.official_program, "after": "", "tests": [_OFFICIAL_TEST]}
        return row | official | {"solution": trial.solution}


def execute(
    problems: Problems,
    trials: Callable[[], Iterator[Trial]],
    total: int,
    resources: Resources,
    checkpoints: Checkpoints,
    scratch: Path,
) -> Iterator[Errors]:
    """Each trial's outcome. `trials` is called several times and must repeat itself exactly.

    `total` is the number of tests before duplicates are removed, for the opening message.
    """
    plan = _Plan(problems, trials)
    tell(
        f"{counted(total, 'run')}, {plan.distinct_tests:,} of them distinct: roughly "
        f"{timedelta(seconds=math.ceil(plan.seconds))} of CPU time, less what is cached."
    )
    if not plan.keys:
        return iter(())
    if resources.address in (None, "local") and not is_installed(LIBRARIES):
        probe()  # fail before the libraries are downloaded if the sandbox cannot run here
    one_test_per_trial = plan.distinct_tests == sum(map(len, plan.by_partition.values()))
    inputs = Inputs(
        plan.by_partition, plan.read, "Distinct runs" if one_test_per_trial else "Batches of runs"
    )
    results = compute(plan.job, inputs, resources, checkpoints, scratch)
    return _in_order(results, iter(plan.keys))


def _in_order(results: Results, keys: Iterator[str]) -> Iterator[Errors]:
    while batch := list(islice(keys, _BATCH_KEYS)):
        found = results.get(set(batch))
        errors = dict(zip(found["key"].to_pylist(), found["errors"].to_pylist(), strict=True))
        yield from map(errors.__getitem__, batch)
