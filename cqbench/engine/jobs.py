"""What the driver needs to know about a kind of work, and about where to run it.

Work comes in *partitions*, such as the languages: a shard holds rows of one partition, and a
worker that has warmed up for a partition stays with it. Input and output rows have a `key`; an
output row whose `failure` is set is never cached.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from cqbench.toolchain.pins import Environment


class Work(Protocol):
    def run(self, partition: str, shard: pa.Table, /) -> pa.Table: ...

    def close(self) -> None:
        """End every child process. May be called while `run` is under way."""


class Job(Protocol):
    """Sent to every worker, so it must pickle."""

    @property
    def workers_without_ray(self) -> int:
        """How many workers one process can keep busy, however long the job."""

    def start(self, *, overlap: bool = False) -> Work: ...

    def environments(self, partitions: Iterable[str], /) -> list[Environment]: ...

    def fingerprint(self, partition: str, /) -> str: ...

    def seconds_each(self, partition: str, /) -> float: ...

    def warm_up_seconds(self, partition: str, /) -> float: ...


@dataclass(frozen=True)
class Resources:
    """None of these changes a result."""

    workers: int | None = None  # at most this many; by default one a core
    address: str | None = None  # a Ray cluster, or "local" for a private Ray however small the job
    cache: bool = True
    shard_size: int | None = None  # by default, chosen by expected cost
