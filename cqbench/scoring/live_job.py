"""The job of an `Evaluator`'s workers, each of which both analyzes samples and runs their tests."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from cqbench.engine.jobs import Job
from cqbench.execution.trials import Trials
from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.analysis import Analysis
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure_all

_TRIALS = Trials({}, {})


@dataclass(frozen=True)
class LiveJob(Job):
    """A partition is a language, or else one of `Trials`."""

    analysis: Analysis

    def start(self, *, overlap: bool = False) -> "LiveWorker":
        return LiveWorker(self)

    def environments(self, partitions: Iterable[str]) -> list[Environment]:
        return [each for name in partitions for each in self._job(name).environments([name])]

    def seconds_each(self, partition: str) -> float:
        return self._job(partition).seconds_each(partition)

    def warm_up_seconds(self, partition: str) -> float:
        return self._job(partition).warm_up_seconds(partition)

    def fingerprint(self, partition: str) -> str:
        return self._job(partition).fingerprint(partition)

    def _job(self, partition: str) -> Job:
        return self.analysis if partition in LANGUAGES else _TRIALS


class LiveWorker:
    def __init__(self, job: LiveJob) -> None:
        self._job = job
        self._workers = job.analysis.start(overlap=True), _TRIALS.start()
        self._installed: set[str] = set()

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        if partition not in self._installed:
            ensure_all(self._job.environments([partition]))
            self._installed.add(partition)
        return self._workers[partition not in LANGUAGES].run(partition, shard)

    def cancel(self, *, for_good: bool = False) -> None:
        for worker in self._workers:
            worker.cancel(for_good=for_good)

    def resume(self) -> None:
        for worker in self._workers:
            worker.resume()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
