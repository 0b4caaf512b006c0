"""Solves every environment and writes the lock file. `make pins` runs it.

Builds that are locked stay where they still fit, except in the environments named as arguments.
"""

import sys
from collections.abc import Collection, Sequence

from cqbench.core.errors import InputError
from cqbench.core.paths import home
from cqbench.doctor.environments import every_environment
from cqbench.toolchain.conda import Channel, run_and_exit
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.lock import LOCK_FILE, Locked, lock_text, read_lock


async def refresh(environments: Sequence[Environment], upgraded: Collection[str]) -> None:
    names = [each.name for each in environments]
    if unknown := [name for name in upgraded if name not in names]:
        raise InputError(f"No environment is named {unknown[0]}. There are: {', '.join(names)}.")
    kept = {name: each.packages for name, each in read_lock().items() if name not in upgraded}
    channel = Channel(home() / "downloads")
    lock = {
        each.name: Locked(list(each.conda), await channel.lock(each.conda, kept.get(each.name, [])))
        for each in environments
    }
    LOCK_FILE.write_text(lock_text(lock), encoding="utf-8")


if __name__ == "__main__":
    run_and_exit(refresh(every_environment(suites=True), sys.argv[1:]))
