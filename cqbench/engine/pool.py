"""Feeds the shards to workers, one driver thread each, whether they are here or on Ray."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Protocol

import pyarrow as pa

from cqbench.core.errors import ToolError
from cqbench.core.interrupts import uninterrupted
from cqbench.core.terminal import Show, progress
from cqbench.engine.forecast import Forecast
from cqbench.engine.jobs import Job, Resources, Work
from cqbench.engine.shards import ShardQueue
from cqbench.toolchain.install import ensure_all

# Below this much expected CPU time, starting Ray would cost more than it can give.
RAY_WORTH_SECONDS = 60
_ATTEMPTS = 5
_TICK_SECONDS = 0.25


class WorkerLostError(Exception):
    """A worker or its node died. Its shard goes to another."""


class Site(Protocol):
    """Somewhere to run workers."""

    def capacity(self) -> int:
        """How many workers to ask for now."""

    def worker(self) -> Work: ...

    def await_ready(self, worker: Work) -> None: ...


class _ThisProcess:
    def __init__(self, job: Job, workers: int, overlap: bool) -> None:
        self._job = job
        self._workers = workers
        self._overlap = overlap

    def capacity(self) -> int:
        return self._workers

    def worker(self) -> Work:
        return self._job.start(overlap=self._overlap)

    def await_ready(self, worker: Work) -> None:
        """The analyzers start on first use."""


def run_shards(
    job: Job, queue: ShardQueue, resources: Resources, keep: Callable[[str, pa.Table], None]
) -> None:
    """Run every shard once, and hand each result to `keep`."""
    with _site(job, queue, resources) as site, progress("Analyzing", queue.total) as show:
        _Pool(job, site, queue, keep).run(show)


@contextmanager
def _site(job: Job, queue: ShardQueue, resources: Resources) -> Iterator[Site]:
    workers = (
        resources.workers or len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    )
    if resources.address not in (None, "local"):
        from cqbench.engine.ray_executor import existing_cluster

        with existing_cluster(job, queue.partitions, resources.address, resources.workers) as site:
            yield site
        return
    ensure_all(job.environments(queue.partitions))
    needs_ray = workers > job.workers_without_ray and queue.seconds > RAY_WORTH_SECONDS
    if resources.address == "local" or needs_ray:
        from cqbench.engine.ray_executor import private_cluster

        with _whole(private_cluster(job, queue.partitions, workers)) as site:
            yield site
    else:
        yield _ThisProcess(job, workers, overlap=workers > 1)


@contextmanager
def _whole(cluster: AbstractContextManager[Site]) -> Iterator[Site]:
    """Ray loses track of its processes if it is interrupted while it starts or stops."""
    started = ExitStack()
    try:
        with uninterrupted():
            site = started.enter_context(cluster)
        yield site
    finally:
        with uninterrupted():
            started.close()


class _Pool:
    def __init__(
        self, job: Job, site: Site, queue: ShardQueue, keep: Callable[[str, pa.Table], None]
    ) -> None:
        self._job = job
        self._site = site
        self._forecast = Forecast(queue.seconds)
        self._stopping = False
        self._queue = queue
        self._keep = keep
        self._workers: dict[threading.Thread, Work] = {}
        self._changed = threading.Condition()
        self._done = 0
        self._lost_in_a_row = 0
        self._error: BaseException | None = None

    def run(self, show: Show) -> None:
        try:
            while self._done < self._queue.total:
                self._grow()
                with self._changed:
                    self._changed.wait_for(self._is_over, _TICK_SECONDS)
                if self._error:
                    raise self._error
                show(self._done, self._forecast.share())
        finally:
            self._stopping = True
            with uninterrupted():
                for worker in self._workers.values():
                    worker.close()
                for thread in filter(threading.Thread.is_alive, self._workers):
                    thread.join(timeout=30)

    def _is_over(self) -> bool:
        return self._done == self._queue.total or self._error is not None

    def _grow(self) -> None:
        """Replace lost workers, and follow the site's capacity while there is work for them."""
        self._workers = {
            thread: worker for thread, worker in self._workers.items() if thread.is_alive()
        }
        wanted = min(self._site.capacity(), self._queue.useful_workers)
        for _ in range(wanted - len(self._workers)):
            worker = self._site.worker()
            thread = threading.Thread(target=self._feed, args=(worker,), daemon=True)
            self._workers[thread] = worker
            thread.start()

    def _feed(self, worker: Work) -> None:
        try:
            self._site.await_ready(worker)
            warm: set[str] = set()
            while not self._stopping and self._run_next_shard(worker, warm):
                self._lost_in_a_row = 0
        except WorkerLostError as error:
            self._lost_in_a_row += 1
            if self._lost_in_a_row > _ATTEMPTS * max(len(self._workers), 1):
                self._fail(ToolError(f"Workers keep dying: {error}"))
        except BaseException as error:
            self._fail(error)
        finally:
            worker.close()

    def _run_next_shard(self, worker: Work, warm: set[str]) -> bool:
        shard = self._queue.take(warm, len(self._workers))
        if shard is None:
            return False
        seconds = len(shard.rows) * self._job.seconds_each(shard.partition)
        warm_up = 0 if shard.partition in warm else self._job.warm_up_seconds(shard.partition)
        warm.add(shard.partition)
        try:
            with self._forecast.running(seconds, warm_up):
                result = worker.run(shard.partition, shard.rows)
        except WorkerLostError as error:
            shard.attempts += 1
            if shard.attempts == _ATTEMPTS:
                raise ToolError(f"{_ATTEMPTS} workers died on one shard: {error}") from None
            self._queue.release(shard, again=True)
            raise
        self._keep(shard.partition, result)
        self._queue.release(shard)
        with self._changed:
            self._done += len(shard.rows)
            self._changed.notify()
        return True

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._changed.notify()
