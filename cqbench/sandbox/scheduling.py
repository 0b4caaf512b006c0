"""Reads from /proc how the kernel has scheduled a program in a sandbox.

`sandbox` calls this only for a program that is past its limit, to tell one that sleeps from one
that a busy machine has starved.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PROC = Path("/proc")
# A process's parent, and its own id in the innermost of its pid namespaces.
_IDS = re.compile(rb"^PPid:\t(\d+)$.*^NSpid:[\t\d]*\t(\d+)$", re.MULTILINE | re.DOTALL)


def find_process(sandbox_pid: int, inner_pid: int) -> int | None:
    """This machine's id of the process that has `inner_pid` inside the sandbox."""
    parents, candidates = {}, []
    for folder, status in _read_each(_PROC, "status"):
        if ids := _IDS.search(status):
            parents[int(folder.name)] = int(ids[1])
            if int(ids[2]) == inner_pid:
                candidates.append(int(folder.name))
    for candidate in candidates:
        ancestor = parents[candidate]
        while ancestor != sandbox_pid and ancestor in parents:
            ancestor = parents[ancestor]
        if ancestor == sandbox_pid:
            return candidate
    return None


def scheduling_of(pid: int | None) -> dict[str, object]:
    """The state letter of each thread, and the most seconds that any has waited for a CPU."""
    threads = _PROC / f"{pid}/task"
    states = [stat.rpartition(b")")[2].split()[0] for _, stat in _read_each(threads, "stat")]
    waits = [int(figures.split()[1]) for _, figures in _read_each(threads, "schedstat")]
    return {"states": b"".join(states).decode(), "waited": max(waits, default=0) / 1e9}


def _read_each(parent: Path, name: str) -> Iterator[tuple[Path, bytes]]:
    """That file of each process or thread under `parent`. Any of them may end meanwhile."""
    with suppress(OSError):
        for folder in [each for each in parent.iterdir() if each.name.isdecimal()]:
            with suppress(OSError):
                if content := (folder / name).read_bytes():
                    yield folder, content
