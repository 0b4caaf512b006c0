"""How to score: what the command line and Python callers give to a Judge."""

from dataclasses import dataclass

from cqbench.core.locations import PathLike
from cqbench.toolchain.pins import PMD_VERSION


@dataclass(frozen=True)
class Method:
    """How to score. Rules and mappings default to the benchmark's own."""

    protocol: str = "corrected"
    rules: PathLike | None = None
    mappings: PathLike | None = None
    structural_only: bool = False
    pmd_version: str = PMD_VERSION
