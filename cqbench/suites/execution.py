"""The trials of `suites`: a solution in its problem's frame, on the official test or on a model's.

`storing` calls `execute` for every command that runs tests.
"""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cqbench.core.errors import InputError
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Checkpoints
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors, Plan, Summary
from cqbench.execution.trials import heavy_libraries
from cqbench.suites.problems import Problem, Problems, data_sets_in
from cqbench.suites.suite import Test
from cqbench.toolchain.suite_pins import LIBRARIES

# Default time limits: for a model-written test, and for the official test that a problem ships.
TEST_SECONDS, OFFICIAL_SECONDS = 10.0, 120.0
_LONGEST_SECONDS = 86_400
_OFFICIAL_TEST = Test("", "from _sandbox.ds1000 import judge as _judge; _judge(globals())")
_OFFICIAL_APART = ["from _sandbox.ds1000 import import_module, run"]
_HOUSING = "\n__import__('_sandbox.ds1000').ds1000.stand_in_for_housing()\n"
# Typical CPU seconds for one test, to size the shards.
_SECONDS = {"Matplotlib": 0.1, "Sklearn": 0.03, "Tensorflow": 0.04, "Pytorch": 0.02}
_USUAL_SECONDS, _OFFICIAL_FACTOR = 0.006, 2.5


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


class _Plan(Plan[Trial]):
    def __init__(self, problems: Problems, trials: Callable[[], Iterator[Trial]]) -> None:
        self._problems = problems
        self._data_digests: dict[str, str] = {}
        self._context_of = cache(lambda instance_id: self._context(problems.by_id[instance_id]))
        super().__init__(trials)

    def summary(self, trial: Trial) -> Summary:
        problem = trial.problem
        # Both properties raise for a problem that cannot be run, so it is refused before any work.
        _ = problem.frame if trial.tests else problem.official_program
        context, heavy = self._context_of(problem.instance_id)
        texts = trial.texts
        content = context.copy()
        data = [self._data_digest(name) for name in self._data_sets(trial)]
        content.update(f"{trial.seconds} {data} {[*map(len, texts)]} {''.join(texts)}".encode())
        tags = ["plots" if problem.plots else "data", "tests" if trial.tests else "official"]
        partition = " ".join([*tags, LIBRARIES.name, *sorted(heavy | heavy_libraries(*texts))])
        each = _SECONDS.get(problem.library, _USUAL_SECONDS)
        seconds = each * (len(trial.tests) or _OFFICIAL_FACTOR)
        return Summary(content.hexdigest()[:32], partition, len(trial.tests) or 1, seconds)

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

    def row(self, trial: Trial) -> dict[str, Any]:
        problem = trial.problem
        row = {"seconds": trial.seconds, "seaborn_data": self._data_sets(trial)}
        data = _HOUSING if "fetch_california_housing" in problem.code_context else ""
        if trial.tests:
            before, after = problem.frame.around(trial.solution)
            return row | {"before": before + data, "after": after, "tests": trial.tests}
        official = {"before": problem.official_program, "after": data, "tests": [_OFFICIAL_TEST]}
        return row | official | {"solution": trial.solution, "apart": _OFFICIAL_APART}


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
    return plan.outcomes(resources, checkpoints, scratch)
