"""What a kind of work gives the driver (`Job`), and what a user says of where to run it.

Work comes in *partitions*, such as the languages: a shard holds rows of one partition, and a
worker that has warmed up for a partition stays with it. Input and output rows have a `key`; an
output row whose `failure` is set is never cached.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import ClassVar, Protocol

import pyarrow as pa

from cqbench.core.digests import digest, source_digest
from cqbench.core.errors import InputError
from cqbench.toolchain.environment import Environment, pins_digest


class ShardWorker(Protocol):
    def run(self, partition: str, shard: pa.Table, /) -> pa.Table: ...

    def close(self) -> None:
        """End every child process. May be called while `run` is under way."""


class Job(ABC):
    """A job is sent to every worker, so it must pickle."""

    # The package's files and folders that the results depend on.
    sources: ClassVar[tuple[str, ...]] = ()
    # Up to this many workers can run as threads of the driver, however large the job is.
    workers_without_ray: ClassVar[int] = 0

    @abstractmethod
    def start(self, *, overlap: bool = False) -> ShardWorker: ...

    @abstractmethod
    def environments(self, partitions: Iterable[str], /) -> list[Environment]: ...

    @abstractmethod
    def seconds_each(self, partition: str, /) -> float: ...

    @abstractmethod
    def warm_up_seconds(self, partition: str, /) -> float: ...

    def settings(self, partition: str, /) -> object:
        """What else the results depend on, as a value that JSON can hold."""
        return None

    def fingerprint(self, partition: str, /) -> str:
        """A partition's results can be reused wherever this is the same."""
        pins = pins_digest(self.environments([partition]))
        return digest(partition, self.settings(partition), pins, source_digest(*self.sources))[:20]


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
