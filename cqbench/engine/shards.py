"""Cuts the rows still to be run into shards, which shrink towards the end so that no core idles.

`driver` fills the queue, and `pool` takes shards from it.
"""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import pyarrow as pa

from cqbench.engine.jobs import Job

# A shard is long enough to repay the start of a batch analyzer, and short enough to redo.
_MIN_SHARD_SECONDS, _MAX_SHARD_SECONDS = 1.0, 12.0
# Shards are sized so that the remaining work would give each worker this many.
_SHARDS_PER_WORKER = 2
# A shard grows by up to this factor to take the rest of its partition, and so leaves no tiny one.
_LAST_SHARD_FACTOR = 1.5


@dataclass
class Partition:
    """The rows of one partition that have not been put in a shard yet."""

    remaining: int
    batches: Iterator[pa.Table]
    _buffer: list[pa.Table] = field(default_factory=list)

    def cut(self, size: int) -> pa.Table:
        while sum(map(len, self._buffer)) < size:
            self._buffer.append(next(self.batches))
        rows = pa.concat_tables(self._buffer)
        self._buffer = [rows.slice(size)]
        self.remaining -= size
        return rows.take(pa.array(range(size)))  # copies, as a slice keeps its whole buffer


@dataclass
class Shard:
    partition: str
    rows: pa.Table
    attempts: int = 0


class ShardQueue:
    def __init__(self, job: Job, partitions: dict[str, Partition], shard_size: int | None) -> None:
        self._job = job
        self._partitions = partitions
        self._shard_size = shard_size
        self._returned: list[Shard] = []
        self._running: Counter[str] = Counter()
        self._lock = threading.Lock()
        self.partition_names = list(partitions)
        self.total = sum(partition.remaining for partition in partitions.values())

    @property
    def seconds(self) -> float:
        """The expected CPU time of what has not been handed out."""
        return sum(map(self._remaining_seconds, self._partitions))

    @property
    def useful_workers(self) -> int:
        """How many workers would each get enough to do to be worth starting."""

        def for_partition(name: str) -> int:
            if self._shard_size:
                return math.ceil(self._partitions[name].remaining / self._shard_size)
            least_per_worker = max(_MIN_SHARD_SECONDS, self._job.warm_up_seconds(name))
            return math.ceil(self._remaining_seconds(name) / least_per_worker)

        return len(self._returned) + sum(map(for_partition, self._partitions))

    def take(self, warm: set[str], workers: int) -> Shard | None:
        """The next shard, if any, for a worker that has warmed up for the partitions in `warm`."""
        with self._lock:
            shard = self._returned.pop() if self._returned else self._cut(warm, workers)
            if shard:
                self._running[shard.partition] += 1
            return shard

    def release(self, shard: Shard, *, again: bool = False) -> None:
        with self._lock:
            self._running[shard.partition] -= 1
            if again:
                self._returned.append(shard)

    def _cut(self, warm: set[str], workers: int) -> Shard | None:
        def priority(name: str) -> tuple[bool, float]:
            """Prefer a partition that the worker is warm for, then the one with the most work."""
            warm_up = 0 if name in warm else self._job.warm_up_seconds(name)
            if self._running[name]:
                # The worker would split the work with those already on it, after its own warm-up.
                share = self._remaining_seconds(name) / (self._running[name] + 1)
                return name in warm, share - warm_up
            # Nobody is on this partition. If it needs a warm-up, start it early; partitions that
            # need none are best kept for the end, when any idle worker can join them at no cost.
            return name in warm, self._remaining_seconds(name) + (math.inf if warm_up else 0)

        open_partitions = [
            name for name, partition in self._partitions.items() if partition.remaining
        ]
        if not open_partitions:
            return None
        name = max(open_partitions, key=priority)
        partition = self._partitions[name]
        seconds = self.seconds / (_SHARDS_PER_WORKER * workers)
        seconds = min(max(seconds, _MIN_SHARD_SECONDS), _MAX_SHARD_SECONDS)
        size = self._shard_size or math.ceil(seconds / self._job.seconds_each(name))
        if not self._shard_size and partition.remaining < size * _LAST_SHARD_FACTOR:
            size = partition.remaining
        return Shard(name, partition.cut(min(size, partition.remaining)))

    def _remaining_seconds(self, name: str) -> float:
        return self._partitions[name].remaining * self._job.seconds_each(name)
