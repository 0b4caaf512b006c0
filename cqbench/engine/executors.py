"""Chooses, for `pool`, where a run's workers go: this process, a private Ray or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

from cqbench.engine.jobs import Job, Resources, ShardWorker
from cqbench.engine.machine import usable_workers
from cqbench.engine.ray_connection import connect
from cqbench.engine.ray_executor import ClusterExecutor, RayExecutor
from cqbench.engine.shards import ShardQueue
from cqbench.toolchain.install import ensure_all

# Below this much expected CPU time, starting Ray would cost more than it can give.
RAY_WORTH_SECONDS = 60


class Executor(Protocol):
    def capacity(self) -> int:
        """How many workers to ask for now."""

    def worker(self) -> ShardWorker:
        """A new worker, which may still be starting."""

    def await_ready(self, worker: ShardWorker) -> None:
        """Wait until the worker can take shards."""


@dataclass(frozen=True)
class _InProcessExecutor:
    job: Job
    workers: int

    def capacity(self) -> int:
        return self.workers

    def worker(self) -> ShardWorker:
        return self.job.start(overlap=self.workers > 1)

    def await_ready(self, worker: ShardWorker) -> None:
        """There is nothing to wait for, since a worker starts its tools on first use."""


@contextmanager
def open_executor(job: Job, queue: ShardQueue, resources: Resources) -> Iterator[Executor]:
    if resources.address not in (None, "local"):
        with connect(resources.address) as call:
            yield ClusterExecutor(call, job, queue.partition_names, resources.workers)
        return
    ensure_all(job.environments(queue.partition_names))
    workers = resources.workers or usable_workers()
    needs_ray = workers > max(job.workers_without_ray, 1) and queue.seconds > RAY_WORTH_SECONDS
    if resources.address == "local" or needs_ray:
        with connect("local", min(workers, queue.useful_workers)) as call:
            yield RayExecutor(call, job, queue.partition_names, workers)
    else:
        yield _InProcessExecutor(job, workers)
