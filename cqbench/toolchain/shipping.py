"""Brings cqbench and its libraries to a node that has only Ray and Python.

The driver and `submit` send the package. On the node, a job or an actor calls `provide_libraries`
first: until then, only Ray's own dependencies can be imported.
"""

import os
import sys
from importlib import invalidate_caches, metadata
from pathlib import Path

from cqbench.core.digests import digest
from cqbench.core.paths import BUNDLED, home, package_files
from cqbench.toolchain.install import build_once

# In a submitted job, this variable holds the address of the uploaded package.
PACKAGE_URI = "CQBENCH_PACKAGE_URI"
# Only a shipped copy has this file. It lists the dependencies that pip would have installed.
_REQUIREMENTS = "shipped-requirements.txt"


def shipped_package() -> dict[str, bytes]:
    """The content of each file that goes to a node, by name."""
    files = {name: file.read_bytes() for name, file in package_files().items()}
    listing = f"cqbench/bundled/{_REQUIREMENTS}"
    return files if listing in files else files | {listing: "\n".join(requirements()).encode()}


def copy_package(folder: Path) -> Path:
    for name, content in shipped_package().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder / "cqbench"


def requirements() -> list[str]:
    """What scoring needs besides Ray, which must stay the cluster's own."""
    declared = (line.partition(";") for line in metadata.requires("cqbench") or ())
    return sorted(
        requirement.strip()
        for requirement, _, marker in declared
        if (not marker or "analysis" in marker) and not requirement.startswith("ray[")
    )


def provide_libraries() -> None:
    """Make the libraries importable here and in child processes. Installs once on each node."""
    listing = BUNDLED / _REQUIREMENTS
    needed = listing.read_text().splitlines() if listing.exists() else []
    if all(map(_is_met, needed)):
        return
    folder = home() / "tools" / f"libraries-{digest(needed, sys.version_info[:2])[:10]}"
    pip = [sys.executable, "-I", "-m", "pip", "install", "--only-binary=:all:", "--no-user"]
    build_once("cqbench", folder, [[*pip, "--target", folder, *needed]], lambda: None)
    sys.path.insert(0, str(folder))
    invalidate_caches()
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(folder), inherited]))


def _is_met(line: str) -> bool:
    from packaging.requirements import Requirement

    requirement = Requirement(line)
    try:
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except metadata.PackageNotFoundError:
        return False
