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
_SHARD_SECONDS = (1.0, 12.0)


@dataclass
class Partition:
    left: int
    batches: Iterator[pa.Table]
    _buffer: list[pa.Table] = field(default_factory=list)

    def cut(self, size: int) -> pa.Table:
        while sum(map(len, self._buffer)) < size:
            self._buffer.append(next(self.batches))
        rows = pa.concat_tables(self._buffer)
        self._buffer = [rows.slice(size)]
        self.left -= size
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
        self.partitions = list(partitions)
        self.total = sum(partition.left for partition in partitions.values())

    @property
    def seconds(self) -> float:
        """The expected CPU time of what has not been handed out."""
        return sum(map(self._seconds, self._partitions))

    @property
    def useful_workers(self) -> int:
        """How many workers would each get enough to do to be worth starting."""

        def for_partition(name: str) -> int:
            if self._shard_size:
                return math.ceil(self._partitions[name].left / self._shard_size)
            worth = max(_SHARD_SECONDS[0], self._job.warm_up_seconds(name))
            return math.ceil(self._seconds(name) / worth)

        return len(self._returned) + sum(map(for_partition, self._partitions))

    def take(self, warm: set[str], workers: int) -> Shard | None:
        """The next shard, if any, for a worker that has run the partitions `warm`."""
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
            warm_up = 0 if name in warm else self._job.warm_up_seconds(name)
            if self._running[name]:
                return name in warm, self._seconds(name) / (self._running[name] + 1) - warm_up
            # Partitions that need warming go first: the others cost nothing to share out last.
            return name in warm, self._seconds(name) + (math.inf if warm_up else 0)

        open_partitions = [name for name, partition in self._partitions.items() if partition.left]
        if not open_partitions:
            return None
        name = max(open_partitions, key=priority)
        partition = self._partitions[name]
        shortest, longest = _SHARD_SECONDS
        seconds = min(max(self.seconds / (2 * workers), shortest), longest)
        size = self._shard_size or math.ceil(seconds / self._job.seconds_each(name))
        if not self._shard_size and partition.left < size * 1.5:
            size = partition.left
        return Shard(name, partition.cut(min(size, partition.left)))

    def _seconds(self, name: str) -> float:
        return self._partitions[name].left * self._job.seconds_each(name)
