"""Creates a conda prefix: `conda.py PREFIX DOWNLOADS SPEC...`.

A process of its own, because the installer brings an event loop and threads that a notebook or
a Ray actor should not inherit.
"""

import asyncio
import os
import sys
from pathlib import Path


async def create(prefix: Path, downloads: Path, specs: list[str]) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        [os.environ.get("CQBENCH_CONDA_CHANNEL", "conda-forge")],
        specs,
        gateway=Gateway(cache_dir=downloads / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


if __name__ == "__main__":
    try:
        asyncio.run(create(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:
        sys.exit(str(error))
    os._exit(0)  # the installer's threads can crash an orderly interpreter shutdown
