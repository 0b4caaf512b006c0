"""Runs the product's command and watches it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cqbench.core.paths import home

COMMAND = (sys.executable, "-m", "cqbench")


def seconds(*arguments: object) -> float:
    """The wall time of one `cqbench` command."""
    started = time.perf_counter()
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - started


@contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder, which is also a CQBENCH_HOME with the tools and no cached facts."""
    real = home()
    with TemporaryDirectory() as name:
        for shared in ("tools", "downloads", "routes"):
            (real / shared).mkdir(parents=True, exist_ok=True)
            Path(name, shared).symlink_to(real / shared)
        os.environ["CQBENCH_HOME"] = name
        try:
            yield Path(name)
        finally:
            os.environ["CQBENCH_HOME"] = str(real)


def show(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)
