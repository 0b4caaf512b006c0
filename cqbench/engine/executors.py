"""Chooses where the workers of `pool` or an `Evaluator` go: here, a private Ray or a cluster."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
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
    """For a run whose size is known, which decides whether Ray is worth starting."""
    if resources.address in (None, "local"):
        ensure_all(job.environments(queue.partition_names))
        workers = resources.workers or usable_workers()
        needs_ray = workers > max(job.workers_without_ray, 1) and queue.seconds > RAY_WORTH_SECONDS
        address = "local" if needs_ray else resources.address
        resources = replace(resources, workers=workers, address=address)
    with standing_executor(job, queue.partition_names, resources, queue.useful_workers) as executor:
        yield executor


@contextmanager
def standing_executor(
    job: Job, partitions: list[str], resources: Resources, useful_workers: int = sys.maxsize
) -> Iterator[Executor]:
    """In this process, unless there is an address."""
    if resources.address not in (None, "local"):
        with connect(resources.address) as call:
            yield ClusterExecutor(call, job, partitions, resources.workers)
        return
    workers = resources.workers or usable_workers()
    if resources.address == "local":
        with connect("local", min(workers, useful_workers)) as call:
            yield RayExecutor(call, job, partitions, workers)
    else:
        yield _InProcessExecutor(job, workers)
