"""Runs each distinct trial once through the driver, and returns the outcomes in the given order.

A trial is one solution with the tests to run on it. `suites.execution` and `scoring.testing` each
have a `Plan` for their own kind, and `trials` has the worker.
"""

import sys
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import pyarrow as pa

from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute, once_each
from cqbench.engine.jobs import Resources, ShardWorker
from cqbench.engine.results import Results
from cqbench.execution.trials import TRIALS, Trials
from cqbench.sandbox.sandbox import probe
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import is_installed

_BATCH_SECONDS, _BATCH_KEYS = 12, 20_000

Trial = TypeVar("Trial")
Errors = list[str | None]  # one for each test; None for a pass


class Summary(NamedTuple):
    key: str
    partition: str  # a list of tags, which include the names of the environments that it sees
    tests: int
    seconds: float  # of CPU time, as expected


class Plan(ABC, Generic[Trial]):
    """The summary of each trial. The trials themselves may not fit in memory."""

    def __init__(self, trials: Callable[[], Iterator[Trial]]) -> None:
        """`trials` is called several times, and must repeat itself exactly."""
        self._trials = trials
        self._keys: list[str] = []
        self._partitions: list[str] = []
        self._seconds: list[float] = []
        self._by_partition: dict[str, set[str]] = defaultdict(set)
        self._partition_seconds: dict[str, float] = defaultdict(float)
        self.seaborn_data: dict[str, bytes] = {}
        self.distinct_tests = 0
        for key, partition, tests, seconds in map(self.summary, trials()):
            self._keys.append(key)
            self._partitions.append(sys.intern(partition))
            self._seconds.append(seconds)
            if key not in self._by_partition[partition]:
                self._by_partition[partition].add(key)
                self._partition_seconds[partition] += seconds
                self.distinct_tests += tests

    @abstractmethod
    def summary(self, trial: Trial) -> Summary: ...

    @abstractmethod
    def row(self, trial: Trial) -> dict[str, Any]:
        """Its columns of `TRIALS`, but for the key."""

    @property
    def seconds(self) -> float:
        return sum(self._partition_seconds.values())

    @property
    def environments(self) -> list[Environment]:
        return self._job.environments(self._by_partition)

    def outcomes(
        self, resources: Resources, checkpoints: Checkpoints, scratch: Path
    ) -> Iterator[Errors]:
        if not (partitions := self._by_partition):
            return iter(())
        is_local = resources.address in (None, "local")
        if is_local and not all(map(is_installed, self.environments)):
            probe()  # fail before the libraries are downloaded if the sandbox cannot run here
        one_test_each = self.distinct_tests == sum(map(len, partitions.values()))
        inputs = Inputs(
            partitions, self._read, "Distinct runs" if one_test_each else "Batches of runs"
        )
        results = compute(self._job, inputs, resources, checkpoints, scratch)
        return _in_order(results, iter(self._keys))

    def outcomes_here(self, worker: ShardWorker) -> Iterator[Errors]:
        """The same from a warm worker of the caller's, with no cache."""
        errors: dict[str, Errors] = {}
        for partition, keys in self._by_partition.items():
            for shard in once_each(self._read(partition), set(keys)):
                errors |= _by_key(worker.run(partition, shard))
        return map(errors.__getitem__, self._keys)

    @property
    def _job(self) -> Trials:
        seconds = self._partition_seconds
        each = {name: seconds[name] / len(keys) for name, keys in self._by_partition.items()}
        return Trials(each, self.seaborn_data)

    def _read(self, partition: str) -> Iterator[pa.Table]:
        rows, seconds = [], 0.0
        summaries = zip(self._keys, self._partitions, self._seconds, strict=True)
        for trial, (key, own_partition, own_seconds) in zip(self._trials(), summaries, strict=True):
            if own_partition == partition:
                rows.append(self.row(trial) | {"key": key})
                seconds += own_seconds
            if seconds >= _BATCH_SECONDS:
                yield pa.Table.from_pylist(rows, TRIALS)
                rows, seconds = [], 0.0
        yield pa.Table.from_pylist(rows, TRIALS)


def _in_order(results: Results, keys: Iterator[str]) -> Iterator[Errors]:
    while batch := list(islice(keys, _BATCH_KEYS)):
        yield from map(_by_key(results.get(set(batch))).__getitem__, batch)


def _by_key(outcomes: pa.Table) -> dict[str, Errors]:
    return dict(zip(outcomes["key"].to_pylist(), outcomes["errors"].to_pylist(), strict=True))
