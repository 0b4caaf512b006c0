"""Finds, solves and installs conda packages.

`install` runs this file as `conda.py PREFIX DOWNLOADS PIN...`, and `make pins` calls `lock`. It
runs in a process of its own, because py-rattler starts an event loop and threads that a notebook
or a Ray actor should not inherit.
"""

import asyncio
import os
import re
import sys
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import rattler
from rattler import (
    BuildString,
    Gateway,
    GenericVirtualPackage,
    PackageName,
    RepoDataRecord,
    Subdir,
    Version,
)
from rattler.exceptions import SolverError

_PLATFORMS = (Subdir("linux-64"), Subdir("noarch"))
_EXACT = re.compile("(.+)=(.+)=(.+)")  # name, version and build
_GLIBC, _OLDER_GLIBCS = "2.34", ("2.28", "2.17")


class Channel:
    def __init__(self, downloads: Path) -> None:
        self._sources = [os.environ.get("CQBENCH_CONDA_CHANNEL", "conda-forge")]
        self._downloads = downloads
        self._gateway = Gateway(cache_dir=downloads / "index")

    async def lock(self, top: Sequence[str], preferred: Sequence[str]) -> list[str]:
        """Every package that `top` needs, with as many of the `preferred` builds as possible.

        Of equally good solutions, it takes the one that runs on the oldest glibc.
        """
        kept = list((await self._find(preferred)).values())
        solutions = [await self._solve(top, _GLIBC, kept)]
        for glibc in _OLDER_GLIBCS:
            with suppress(SolverError):
                solutions.insert(0, await self._solve(top, glibc, kept))
        pins = (sorted(map(_pin, records)) for records in solutions)
        return max(pins, key=lambda each: len(set(each) & set(preferred)))

    async def install(self, prefix: Path, pins: Sequence[str]) -> None:
        # Locked builds skip the solver, because a channel may edit their dependencies later.
        if all(map(_EXACT.fullmatch, pins)):
            found = await self._find(pins)
            if absent := [pin for pin in pins if pin not in found]:
                raise LookupError(f"{self._sources[0]} does not have {', '.join(absent)}")
            records = list(found.values())
        else:
            records = await self._solve(pins, _GLIBC)
        cache = self._downloads / "packages"
        await rattler.install(records, prefix, cache_dir=cache, show_progress=False)

    async def _find(self, pins: Sequence[str]) -> dict[str, RepoDataRecord]:
        found = await self._gateway.query(self._sources, _PLATFORMS, _specs(pins), recursive=False)
        records = {_pin(record): record for records in found for record in records}
        return {pin: records[pin] for pin in pins if pin in records}

    async def _solve(
        self, pins: Sequence[str], glibc: str, preferred: Sequence[RepoDataRecord] = ()
    ) -> list[RepoDataRecord]:
        """Solves for a plain x86-64 machine with no GPU, whatever this machine is."""
        machine = [
            GenericVirtualPackage(PackageName(name), Version(version), BuildString(build))
            for name, version, build in [
                ("__unix", "0", "0"),
                ("__linux", "4.18", "0"),
                ("__glibc", glibc, "0"),
                ("__archspec", "1", "x86_64"),
            ]
        ]
        return await rattler.solve(
            self._sources,
            _specs(pins),
            self._gateway,
            _PLATFORMS,
            preferred,
            virtual_packages=machine,
        )


def _specs(pins: Sequence[str]) -> list[str]:
    return [_EXACT.sub(r"\1 ==\2 \3", pin) for pin in pins]


def _pin(record: RepoDataRecord) -> str:
    return f"{record.name.normalized}={record.version}={record.build}"


def run_and_exit(work: Coroutine[None, None, None]) -> NoReturn:
    try:
        asyncio.run(work)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)  # py-rattler's threads can crash an orderly shutdown of the interpreter


if __name__ == "__main__":
    run_and_exit(Channel(Path(sys.argv[2])).install(Path(sys.argv[1]), sys.argv[3:]))
