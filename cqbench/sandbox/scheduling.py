"""Reads from /proc how the kernel has scheduled a program in a sandbox, and what it has used.

`sandbox` calls this for a program that is past its limit, to tell one that sleeps from one that a
busy machine has starved, and for one that has started processes, to hold them to its limits.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_PROC = Path("/proc")
# A process's parent, and its own id and its group's in the innermost of its pid namespaces.
_IDS = re.compile(
    rb"^PPid:\t(\d+)$.*^NSpid:[\t\d]*\t(\d+)\nNSpgid:[\t\d]*\t(\d+)$", re.MULTILINE | re.DOTALL
)
_OWN_MEMORY = re.compile(rb"^Pss_(?:Anon|Shmem): +(\d+) kB", re.MULTILINE)


def look_at(sandbox_pid: int, children: list[int], group: int) -> dict[str, object]:
    """Facts about these processes and the others of the group, all named as inside the sandbox."""
    states, waited, memory, has_ended, spent_by_others = "", 0, 0, False, {}
    for inner, folder in _find(sandbox_pid, children, group).items():
        stats = [
            stat.rpartition(b")")[2].split() for _, stat in _read_each(folder / "task", "stat")
        ]
        states += "".join(fields[0].decode() for fields in stats)
        waits = [int(figures.split()[1]) for _, figures in _read_each(folder / "task", "schedstat")]
        waited += max(waits, default=0)
        with suppress(OSError):
            memory += sum(map(int, _OWN_MEMORY.findall((folder / "smaps_rollup").read_bytes())))
        if inner in children:
            has_ended |= all(fields[0] == b"Z" for fields in stats)
        else:
            with suppress(OSError, ValueError):
                user, system = (folder / "stat").read_bytes().rpartition(b")")[2].split()[11:13]
                spent_by_others[inner] = (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return {
        "states": states,  # a letter for each thread
        "waited": waited / 1e9,  # for a CPU, in seconds
        "memory": memory << 10,
        "has_ended": has_ended,
        "spent_by_others": spent_by_others,
    }


def _find(sandbox_pid: int, children: list[int], group: int) -> dict[int, Path]:
    parents, candidates, found = {}, {}, {}
    for folder, status in _read_each(_PROC, "status"):
        if ids := _IDS.search(status):
            parents[int(folder.name)] = int(ids[1])
            if int(ids[2]) in children or int(ids[3]) == group:
                candidates[folder] = int(ids[2])
    for folder, inner in candidates.items():
        ancestor = parents[int(folder.name)]
        while ancestor != sandbox_pid and ancestor in parents:
            ancestor = parents[ancestor]
        if ancestor == sandbox_pid:
            found[inner] = folder
    return found


def _read_each(parent: Path, name: str) -> Iterator[tuple[Path, bytes]]:
    """That file of each process or thread under `parent`. Any of them may end meanwhile."""
    with suppress(OSError):
        for folder in [each for each in parent.iterdir() if each.name.isdecimal()]:
            with suppress(OSError):
                if content := (folder / name).read_bytes():
                    yield folder, content
