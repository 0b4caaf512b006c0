"""One pinned environment: analyzers and suites each define theirs, and `install` builds it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cqbench.core.digests import digest
from cqbench.core.paths import home


@dataclass(frozen=True)
class Environment:
    """A conda-forge prefix, with groups of PyPI packages that cannot import one another."""

    name: str
    conda: tuple[str, ...]
    pypi: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # For a Python that a sandbox sees read-only, and that so cannot cache its own bytecode.
    precompiled: bool = False

    @property
    def prefix(self) -> Path:
        return home() / "tools" / f"{self.name}-{digest(self.conda, self.pypi)[:10]}"

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"

    def packages(self, group: str) -> Path:
        return self.prefix / "pypi" / group

    @property
    def versions(self) -> dict[str, str]:
        pins = [*self.conda, *(pin for group in self.pypi.values() for pin in group)]
        return {pin.partition("=")[0]: pin.rpartition("=")[2] for pin in pins if "=" in pin}
