"""Counts the workers that this machine has CPUs and memory for, within its cgroup's limits.

`executors` sizes a local run with it, and `suites.syntax` its pool of parsers.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

# What a worker needs once the analyzers of all three languages are warm.
WORKER_MEMORY_BYTES = 1280 << 20
_PROC, _CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")
# For cgroup v2 and v1: the limit's file, the usage's file, and the prefix of keys in `memory.stat`.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def usable_workers(bytes_each: int = WORKER_MEMORY_BYTES) -> int:
    """One for each CPU that this process may use, as far as free memory goes, and at least one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    return max(1, min([cores, *_cpu_quotas(), *(free // bytes_each for free in _free_memory())]))


def _cpu_quotas() -> Iterator[int]:
    for group in _cgroups("cpu"):
        match _words(group / "cpu.max") or [
            *_words(group / "cpu.cfs_quota_us"),
            *_words(group / "cpu.cfs_period_us"),
        ]:
            case [quota, period] if quota.isdecimal():  # no quota reads as "max" or -1
                yield math.ceil(int(quota) / int(period))


def _free_memory() -> Iterator[int]:
    if (kibibytes := _figures(_PROC / "meminfo").get("MemAvailable:")) is not None:
        yield kibibytes << 10
    for group in _cgroups("memory"):
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            match _words(group / limit_file):
                case [limit] if limit.isdecimal():
                    used = sum(map(int, _words(group / usage_file)))
                    # Usage includes the page cache, which the kernel gives up on demand.
                    stat = _figures(group / "memory.stat")
                    cache = sum(
                        stat.get(f"{prefix}{age}_file", 0) for age in ("active", "inactive")
                    )
                    yield int(limit) - used + cache


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's cgroup and its ancestors, whose limits all apply. Some may not be mounted."""
    for line in _lines(_PROC / "self/cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            mount = _CGROUPS / controller if controllers else _CGROUPS  # v2 names no controller
            own = Path(path.lstrip("/"))
            yield from (mount / group for group in (own, *own.parents))


def _figures(file: Path) -> dict[str, int]:
    return {name: int(value) for name, value, *_ in map(str.split, _lines(file))}


def _words(file: Path) -> list[str]:
    return " ".join(_lines(file)).split()


def _lines(file: Path) -> list[str]:
    try:
        return os.fsdecode(file.read_bytes()).splitlines()
    except OSError:
        return []
