"""Chooses where the workers of `pool` or an `Evaluator` go: here, a private Ray or a cluster."""

import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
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


class _HeadStart:
    """The first worker runs in this process, and is at work while Ray starts for the others."""

    def __init__(self, job: Job, on_ray: Future[RayExecutor]) -> None:
        self._job = job
        self._on_ray = on_ray
        self._first: ShardWorker | None = None

    def capacity(self) -> int:
        return self._on_ray.result().capacity() if self._on_ray.done() else 1

    def worker(self) -> ShardWorker:
        if self._first:
            return self._on_ray.result().worker()
        self._first = self._job.start()
        return self._first

    def await_ready(self, worker: ShardWorker) -> None:
        if worker is not self._first:
            self._on_ray.result().await_ready(worker)


@contextmanager
def open_executor(job: Job, queue: ShardQueue, resources: Resources) -> Iterator[Executor]:
    """For a run whose size is known, which decides whether Ray is worth starting."""
    partitions = queue.partition_names
    if resources.address in (None, "local"):
        ensure_all(job.environments(partitions))
    workers = resources.workers or usable_workers()
    needs_ray = workers > max(job.workers_without_ray, 1) and queue.seconds > RAY_WORTH_SECONDS
    if resources.address or not needs_ray:
        with standing_executor(job, partitions, resources, queue.useful_workers) as executor:
            yield executor
        return
    with (
        ThreadPoolExecutor(1) as thread,
        connect("local", min(workers, queue.useful_workers)) as call,
    ):
        yield _HeadStart(job, thread.submit(RayExecutor, call, job, partitions, workers))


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
