"""Everything, besides the code itself, that the facts about a sample depend on."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from cqbench.analyzers.protocols import Protocol
from cqbench.core.digests import digest, source_digest
from cqbench.core.errors import InputError
from cqbench.runtime.supervisor import CPU_SECONDS
from cqbench.toolchain.environment import Environment, pins_digest
from cqbench.toolchain.pins import (
    PMD_VERSION,
    analyzer_environments,
    python_environment,
)

if TYPE_CHECKING:
    from cqbench.scoring.worker import Worker

MAX_CODE_BYTES = 1_000_000
# Typical CPU seconds for a sample, to balance shards and to judge whether Ray is worth starting.
_SECONDS = {"python": 0.008, "java": 0.007, "c": 0.025}
_WARM_UP_SECONDS = {"python": 2.0, "java": 3.0, "c": 0.0}
_STRUCTURAL_SECONDS = 0.0015
# The code that a cached result depends on.
_OWN_SOURCE = ("analyzers", "runtime", "scoring/facts.py", "scoring/worker.py")


def _cpu_seconds() -> int:
    given = os.environ.get("CQBENCH_CPU_SECONDS") or str(CPU_SECONDS)
    if not (given.isdecimal() and 1 <= int(given) <= 1000):
        raise InputError(f"CQBENCH_CPU_SECONDS is {given!r}. Give a whole number from 1 to 1000.")
    return int(given)


@dataclass(frozen=True)
class Analysis:
    protocol: Protocol
    structural_only: bool = False
    semgrep_rules: str = "[]"  # JSON
    defect_rules: Mapping[str, list[str]] = field(default_factory=dict)  # to switch on, by language
    pmd_version: str = PMD_VERSION
    cpu_seconds: int = field(default_factory=_cpu_seconds)  # read by the driver, for every worker
    workers_without_ray = 0

    def start(self, *, overlap: bool = False) -> "Worker":
        from cqbench.scoring.worker import Worker

        return Worker(self, overlap=overlap)

    def seconds_each(self, language: str) -> float:
        return _STRUCTURAL_SECONDS if self.structural_only else _SECONDS[language]

    def warm_up_seconds(self, language: str) -> float:
        return 0 if self.structural_only else _WARM_UP_SECONDS[language]

    def environments(self, languages: Iterable[str]) -> list[Environment]:
        analyzers = (
            [] if self.structural_only else analyzer_environments(languages, self.pmd_version)
        )
        return [python_environment(self.protocol), *analyzers]

    def fingerprint(self, language: str) -> str:
        """Facts about code in this language can be reused wherever this is the same."""
        return digest(
            language,
            asdict(self.protocol),
            self.structural_only,
            self.cpu_seconds,
            self.semgrep_rules,
            self.defect_rules.get(language),
            pins_digest(self.environments([language])),
            source_digest(*_OWN_SOURCE),
        )[:20]
