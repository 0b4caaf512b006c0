"""One pinned environment: analyzers and suites each define theirs, and `install` builds it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from cqbench.core.digests import digest
from cqbench.core.paths import home
from cqbench.toolchain.lock import Locked, read_lock


@dataclass(frozen=True)
class Environment:
    """A conda-forge prefix, with groups of PyPI packages that cannot import one another."""

    name: str
    conda: tuple[str, ...]  # the top pins; the lock file adds all that they need
    pypi: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # A sandbox sees its Python read-only, so that Python's bytecode is compiled at install.
    precompiled: bool = False

    @property
    def conda_pins(self) -> list[str]:
        """The locked builds, except where a top pin differs, as under `--pmd-version`."""
        locked = read_lock().get(self.name, Locked([], []))
        changed = [pin for pin in self.conda if pin not in locked.top]
        names = set(map(_package_of, changed))
        return [*(pin for pin in locked.packages if _package_of(pin) not in names), *changed]

    @property
    def prefix(self) -> Path:
        return home() / "tools" / f"{self.name}-{pins_digest([self])[:10]}"

    @property
    def python(self) -> Path:
        return self.prefix / "bin" / "python"

    def packages(self, group: str) -> Path:
        return self.prefix / "pypi" / group

    @property
    def versions(self) -> dict[str, str]:
        """The short list that reports show: the top pins and the PyPI packages."""
        pins = [*self.conda, *(pin for group in self.pypi.values() for pin in group)]
        return {pin.partition("=")[0]: pin.rpartition("=")[2] for pin in pins if "=" in pin}


def pins_digest(environments: Iterable[Environment]) -> str:
    """A digest of every package of these environments, for cache keys and manifests."""
    return digest({each.name: [each.conda_pins, each.pypi] for each in environments})[:20]


def _package_of(pin: str) -> str:
    return re.split("[= ]", pin)[0]
