"""Where the package keeps what it ships and what it caches."""

import os
from pathlib import Path

from cqbench.core.errors import InputError

PACKAGE = Path(__file__).parents[1]
# A wheel carries these folders inside the package; a checkout has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
QUERIES = BUNDLED / "queries"
STARTER = BUNDLED / "benchmark"
MAPPINGS = BUNDLED / "mappings"


def package_files() -> dict[str, Path]:
    """Every file of the package, by its name in a wheel."""
    bundled = {f"cqbench/bundled/{each.name}": each for each in (QUERIES, STARTER, MAPPINGS)}
    return {
        f"{name}/{file.relative_to(folder).as_posix()}": file
        for name, folder in {"cqbench": PACKAGE, **bundled}.items()
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file.parent.name != "__pycache__"
    }


def fetched(name: str) -> Path:
    """Where a release lies once `cqbench fetch` has got it."""
    return home() / "benchmarks" / name


def home() -> Path:
    """The folder of installed tools, fetched benchmarks and cached facts."""
    shared = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    try:
        return Path(os.environ.get("CQBENCH_HOME") or f"{shared}/cqbench").expanduser().absolute()
    except RuntimeError:
        raise InputError(
            "There is no home folder. Set CQBENCH_HOME to one for the tools."
        ) from None
