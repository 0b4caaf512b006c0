"""The executor whose workers are Ray actors. `executors` chooses it, and `pool` feeds it."""

import math
import pickle
import time
from contextlib import suppress

import pyarrow as pa

from cqbench.core.errors import ToolError
from cqbench.core.terminal import counted, tell
from cqbench.engine.actor import decode, encode
from cqbench.engine.jobs import Job, ShardWorker
from cqbench.engine.machine import WORKER_MEMORY_BYTES
from cqbench.engine.ray_connection import Call

_RECOUNT_SECONDS = 2
# Without --workers, an autoscaler is asked for no more than this.
DEFAULT_WORKER_LIMIT = 512


class _RayWorker:
    def __init__(self, call: Call) -> None:
        self._call = call
        self.number: int = call("add_worker")

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        return decode(self._call("run_shard", self.number, partition, encode(shard)))

    def close(self) -> None:
        with suppress(ToolError):  # if the connection to Ray has ended, so has the actor
            self._call("close_worker", self.number)


class RayExecutor:
    """A fixed number of workers, which each reserve a CPU and `memory` bytes."""

    def __init__(
        self, call: Call, job: Job, partitions: list[str], workers: int, memory: int = 0
    ) -> None:
        self._call = call
        self._job = job
        self._partitions = partitions
        self._workers = workers
        call("load", pickle.dumps(job), memory)

    def capacity(self) -> int:
        return self._workers

    def worker(self) -> ShardWorker:
        return _RayWorker(self._call)

    def await_ready(self, worker: ShardWorker) -> None:
        assert isinstance(worker, _RayWorker)
        theirs = self._call("start_worker", worker.number, self._partitions)
        if theirs != [self._job.fingerprint(partition) for partition in self._partitions]:
            raise ToolError("A node has other versions of cqbench or its tools than the driver.")


class ClusterExecutor(RayExecutor):
    """Follows a cluster's size. An actor that has no room waits, as a request to an autoscaler."""

    def __init__(self, call: Call, job: Job, partitions: list[str], limit: int | None) -> None:
        super().__init__(call, job, partitions, limit or 0, WORKER_MEMORY_BYTES)
        self._room = -1
        self._counted_at = -math.inf

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._count_room()
        return self._workers or max(self._room, min(2 * self._room, DEFAULT_WORKER_LIMIT), 1)

    def _count_room(self) -> None:
        room = self._call("room")
        if room != self._room:
            needs = f"a CPU and {WORKER_MEMORY_BYTES / (1 << 30):g} GiB of memory"
            tell(
                f"The cluster has room for {counted(room, 'worker')}."
                if room
                else f"Waiting for a node with {needs}."
            )
        self._room, self._counted_at = room, time.monotonic()
