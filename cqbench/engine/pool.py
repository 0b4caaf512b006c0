"""Feeds shards to an executor's workers, one thread each, and replaces the workers that die.

`driver` calls `run_shards` for the rows that no cache or checkpoint holds.
"""

import sys
import threading
from collections.abc import Callable

import pyarrow as pa

from cqbench.core.errors import ToolError
from cqbench.core.interrupts import run_uninterrupted
from cqbench.core.terminal import Show, counted, progress, tell
from cqbench.engine.errors import WorkerLostError, WorkerOutOfMemoryError
from cqbench.engine.executors import Executor, open_executor
from cqbench.engine.jobs import Job, Resources, ShardWorker
from cqbench.engine.progress import ProgressEstimate
from cqbench.engine.shards import Shard, ShardQueue

_ATTEMPTS = 5
_TICK_SECONDS = 0.25

Keep = Callable[[str, pa.Table], None]  # takes a partition's name and a shard's result


def run_shards(job: Job, queue: ShardQueue, resources: Resources, keep: Keep) -> None:
    """Run every shard once, and hand each result to `keep`."""
    with (
        open_executor(job, queue, resources) as executor,
        progress("Analyzing", queue.total) as show,
    ):
        _Pool(job, executor, queue, keep).run(show)


class _Pool:
    def __init__(self, job: Job, executor: Executor, queue: ShardQueue, keep: Keep) -> None:
        self._job = job
        self._executor = executor
        self._queue = queue
        self._keep = keep
        self._progress = ProgressEstimate(queue.seconds)
        self._workers: dict[threading.Thread, ShardWorker] = {}
        # The threads whose workers have finished starting and are running shards.
        self._active: set[threading.Thread] = set()
        self._worker_limit = sys.maxsize  # lowered whenever memory runs out
        self._changed = threading.Condition()
        self._stopping = False
        self._done = 0
        self._lost_in_a_row = 0
        self._error: BaseException | None = None

    def run(self, show: Show) -> None:
        try:
            while self._done < self._queue.total:
                self._start_workers()
                with self._changed:
                    self._changed.wait_for(self._is_over, _TICK_SECONDS)
                if self._error:
                    raise self._error
                show(self._done, self._progress.share())
        finally:
            self._stopping = True
            run_uninterrupted(self._close)

    def _is_over(self) -> bool:
        return self._done == self._queue.total or self._error is not None

    def _close(self) -> None:
        for worker in self._workers.values():
            worker.close()
        for thread in filter(threading.Thread.is_alive, self._workers):
            thread.join(timeout=30)

    def _start_workers(self) -> None:
        """Replace lost workers, and follow the executor's capacity while there is work for them."""
        self._workers = {
            thread: worker for thread, worker in self._workers.items() if thread.is_alive()
        }
        wanted = min(self._executor.capacity(), self._queue.useful_workers, self._worker_limit)
        for _ in range(wanted - len(self._workers)):
            worker = self._executor.worker()
            thread = threading.Thread(target=self._feed, args=(worker,), daemon=True)
            self._workers[thread] = worker
            thread.start()

    def _feed(self, worker: ShardWorker) -> None:
        shard = None
        try:
            self._executor.await_ready(worker)
            warm: set[str] = set()
            while self._claim_slot() and (shard := self._queue.take(warm, len(self._workers))):
                self._run_shard(worker, shard, warm)
        except WorkerLostError as error:
            self._recover(error, shard)
        except BaseException as error:
            self._fail(error)
        finally:
            with self._changed:
                self._active.discard(threading.current_thread())
            worker.close()

    def _claim_slot(self) -> bool:
        """Mark this thread as active. False if the pool is stopping or at its worker limit."""
        with self._changed:
            self._active.discard(threading.current_thread())
            if self._stopping or len(self._active) >= self._worker_limit:
                return False
            self._active.add(threading.current_thread())
            return True

    def _run_shard(self, worker: ShardWorker, shard: Shard, warm: set[str]) -> None:
        seconds = len(shard.rows) * self._job.seconds_each(shard.partition)
        warm_up = 0 if shard.partition in warm else self._job.warm_up_seconds(shard.partition)
        warm.add(shard.partition)
        with self._progress.running(seconds, warm_up):
            result = worker.run(shard.partition, shard.rows)
        self._keep(shard.partition, result)
        self._queue.release(shard)
        with self._changed:
            self._lost_in_a_row = 0
            self._done += len(shard.rows)
            self._changed.notify()

    def _recover(self, error: WorkerLostError, shard: Shard | None) -> None:
        """Put a lost worker's shard back. The run fails only if the same loss keeps happening."""
        with self._changed:
            # If the worker died on a shard beside other active ones, count only those: the rest
            # may be waiting for a node. Otherwise workers that are starting may hold the memory.
            using_memory = self._active if shard and len(self._active) > 1 else self._workers
            workers = min(self._worker_limit, len(using_memory))
            if isinstance(error, WorkerOutOfMemoryError) and workers > 1:
                self._worker_limit = workers - 1
                tell(f"Memory ran out. Going on with {counted(workers - 1, 'worker')}.")
            else:
                self._count_loss(error, shard)
        if shard:
            self._queue.release(shard, again=True)

    def _count_loss(self, error: WorkerLostError, shard: Shard | None) -> None:
        self._lost_in_a_row += 1
        if shard:
            shard.attempts += 1
            if shard.attempts == _ATTEMPTS:
                self._fail(ToolError(f"{_ATTEMPTS} workers died on one shard: {error}"))
        if self._lost_in_a_row > _ATTEMPTS * max(len(self._workers), 1):
            self._fail(ToolError(f"Workers keep dying: {error}"))

    def _fail(self, error: BaseException) -> None:
        with self._changed:
            self._error = self._error or error
            self._changed.notify()
