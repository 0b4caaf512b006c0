"""Installs an environment on first use, without root, however many processes ask at once.

The driver, its workers and `doctor` call it before they start a tool.
"""

import fnmatch
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import distributions
from pathlib import Path

from filelock import FileLock

from cqbench.core.errors import ToolError
from cqbench.core.paths import PACKAGE, home
from cqbench.core.terminal import progress, tell
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.use import FINISHED, hold, installing

_NEVER_IMPORTED = r"/python3\.\d+/(.*/)?(pip|tests?|idlelib|lib2to3)/"
UNSUPPORTED = (
    "Scoring runs on Linux x86-64 only. Use the image built from the Dockerfile, or send the work "
    "to a Ray cluster with `cqbench submit`; `sql`, `report` and `compare` work here."
)


def is_supported() -> bool:
    return sys.platform == "linux" and platform.machine() == "x86_64"


def is_installed(environment: Environment) -> bool:
    return hold(environment.prefix)


def ensure(environment: Environment) -> Environment:
    """The environment, installed. Needs the network only if it was not."""
    _ensure(environment, lambda: None)
    return environment


def ensure_all(environments: Iterable[Environment]) -> None:
    """Install whatever is missing, with a progress display."""
    missing = [environment for environment in environments if not is_installed(environment)]
    if not missing:
        return
    if not is_supported():
        raise ToolError(UNSUPPORTED)
    tell(f"Setting up tools in {home() / 'tools'}. This happens once and needs the network.")
    for number, environment in enumerate(missing, 1):
        tell(f"  [{number}/{len(missing)}] {environment.name}")
        count = len(_commands(environment))
        steps = iter(range(1, count + 1))
        with progress(environment.name, count, timed=False) as show:
            _ensure(environment, lambda: show(next(steps)))  # noqa: B023


def verify(environment: Environment) -> None:
    """Check the installers' own records against the pins."""
    records = [file.name for file in environment.prefix.glob("conda-meta/*.json")]
    absent = [
        pin.replace("=", " ")
        for pin in environment.conda_pins
        if not fnmatch.filter(records, f"{pin.replace('=', '-')}[.-]*")
    ]
    for group, wanted in environment.pypi.items():
        found = distributions(path=[str(environment.packages(group))])
        held = {_normalized(f"{each.name}=={each.version}") for each in found}
        absent += [pin.replace("==", " ") for pin in wanted if _normalized(pin) not in held]
    if absent:
        raise ToolError(
            f"{environment.prefix} on {platform.node()} does not hold {', '.join(absent)}. "
            "Delete that folder, and it is installed again."
        )


def _normalized(pin: str) -> str:
    return pin.lower().replace("_", "-")


def _ensure(environment: Environment, step_done: Callable[[], None]) -> None:
    build_once(environment.name, environment.prefix, _commands(environment), step_done)


def build_once(
    name: str, prefix: Path, commands: list[list[object]], step_done: Callable[[], None]
) -> None:
    """Run the commands that fill `prefix`, unless they have been run to the end."""
    if hold(prefix):
        return
    if not is_supported():
        raise ToolError(UNSUPPORTED)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with installing(prefix.parent), FileLock(f"{prefix}.lock"):
        if hold(prefix):
            return
        # A prefix cannot be moved, so it is built in place and marked when it is complete.
        shutil.rmtree(prefix, ignore_errors=True)
        for command in commands:
            _run(name, command)
            step_done()
        (prefix / FINISHED).touch()
        hold(prefix)


def _commands(environment: Environment) -> list[list[object]]:
    conda = [sys.executable, "-P", PACKAGE / "toolchain" / "conda.py"]
    pip = [environment.python, "-I", "-m", "pip", "install", "--no-deps", "--only-binary=:all:"]
    compileall = [environment.python, "-I", "-m", "compileall", "-qfj0", "-x", _NEVER_IMPORTED]
    return [
        [*conda, environment.prefix, home() / "downloads", *environment.conda_pins],
        *(
            [*pip, "--no-user", "--target", environment.packages(group), *pins]
            for group, pins in environment.pypi.items()
        ),
        *([[*compileall, environment.prefix / "lib"]] if environment.precompiled else []),
    ]


def _run(name: str, command: list[object]) -> None:
    settings = {**os.environ, "PIP_REQUIRE_VIRTUALENV": "0", "PIP_CONSTRAINT": os.devnull}
    done = subprocess.run(
        list(map(str, command)),
        env=settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        cause = "\n".join(done.stderr.strip().splitlines()[-4:])
        raise ToolError(
            f"Could not install the {name} tools:\n{cause}\n"
            "The first run needs conda-forge and PyPI; CQBENCH_CONDA_CHANNEL and PIP_INDEX_URL "
            "name mirrors. Run the command again to retry."
        )
