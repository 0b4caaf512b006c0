"""What a kind of work gives the driver (`Job`), and what a user says of where to run it.

Work comes in *partitions*, such as the languages: a shard holds rows of one partition, and a
worker that has warmed up for a partition stays with it. Input and output rows have a `key`; an
output row whose `failure` is set is never cached.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Protocol

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.toolchain.environment import Environment


class Work(Protocol):
    def run(self, partition: str, shard: pa.Table, /) -> pa.Table: ...

    def close(self) -> None:
        """End every child process. May be called while `run` is under way."""


class Job(Protocol):
    """A job is sent to every worker, so it must pickle."""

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
    """Where and how a job runs. None of these changes a result."""

    workers: int | None = None  # at most this many; by default, what the CPUs and memory allow
    address: str | None = None  # a Ray cluster, or "local" for a private Ray however small the job
    cache: bool = True
    shard_size: int | None = None  # by default, chosen by expected cost

    def __post_init__(self) -> None:
        for name in ("workers", "shard_size"):
            if (count := getattr(self, name)) is None:
                continue
            if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 1:
                raise InputError(f"`{name}` is {count!r}. Give a whole number from 1, or None.")
            object.__setattr__(self, name, int(count))  # Ray refuses NumPy's integers
        if not isinstance(self.address, str | None) or self.address == "":
            raise InputError(f"`address` is {self.address!r}. Give HOST:PORT, `auto` or `local`.")
        if not isinstance(self.cache, bool):
            raise InputError(f"`cache` is {self.cache!r}. Give True or False.")
