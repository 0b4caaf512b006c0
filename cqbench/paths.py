"""Where the package keeps what it ships and what it caches."""

import os
from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
BUNDLED = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
QUERIES = BUNDLED / "queries"
STARTER = BUNDLED / "benchmark"
MAPPINGS = BUNDLED / "mappings"


def home() -> Path:
    """The folder of installed tools, fetched benchmarks and cached facts."""
    if chosen := os.environ.get("CQBENCH_HOME"):
        return Path(chosen).expanduser().absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "cqbench"
