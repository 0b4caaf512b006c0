"""How to score: what the command line and Python callers give to a Judge."""

import os
import re
from dataclasses import dataclass

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import PathLike
from cqbench.languages.java.language import JAVA, PMD_VERSION


@dataclass(frozen=True)
class Method:
    """How to score. Rules and mappings default to the benchmark's own."""

    protocol: str = "corrected"
    rules: PathLike | None = None
    mappings: PathLike | None = None
    structural_only: bool = False
    pmd_version: str = PMD_VERSION
    run_tests: bool = False  # without this, no sample's code is run

    def __post_init__(self) -> None:
        version = self.pmd_version
        is_pmd_7 = isinstance(version, str) and re.fullmatch(r"7(\.\d+){1,2}", version)
        for name, valid, wanted in (
            ("protocol", self.protocol in list(PROTOCOLS), " or ".join(PROTOCOLS)),
            ("rules", self.rules is None or is_path(self.rules), "a file's path"),
            ("mappings", self.mappings is None or is_path(self.mappings), "a folder's path"),
            ("structural_only", isinstance(self.structural_only, bool), "True or False"),
            ("run_tests", isinstance(self.run_tests, bool), "True or False"),
            ("pmd_version", is_pmd_7, f"a version of PMD 7, such as {PMD_VERSION}"),
        ):
            if not valid:
                raise InputError(f"`{name}` is {quoted(getattr(self, name))}. Give {wanted}.")

    @property
    def other_versions(self) -> dict[str, str]:
        """By language, the version of each defect analyzer that is not the pinned one."""
        return {} if self.pmd_version == PMD_VERSION else {JAVA.name: self.pmd_version}


def is_path(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and given != ""
