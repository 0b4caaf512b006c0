"""The job that a Judge gives the driver: all that a sample's facts depend on, but its code."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

from cqbench.analyzers.analyzer import Setup
from cqbench.analyzers.protocols import Protocol
from cqbench.core.errors import InputError
from cqbench.engine.jobs import Job
from cqbench.languages.registry import LANGUAGES
from cqbench.languages.structure import python_environment
from cqbench.runtime.supervisor import CPU_SECONDS
from cqbench.scoring.worker import Worker, analyzers_of
from cqbench.toolchain.environment import Environment

_STRUCTURAL_SECONDS = 0.0015


def _cpu_seconds() -> int:
    given = os.environ.get("CQBENCH_CPU_SECONDS") or str(CPU_SECONDS)
    if not (given.isdecimal() and 1 <= int(given) <= 1000):
        raise InputError(f"CQBENCH_CPU_SECONDS is {given!r}. Give a whole number from 1 to 1000.")
    return int(given)


@dataclass(frozen=True)
class Analysis(Job):
    """`defect_rules` and `other_versions` are keyed by language."""

    protocol: Protocol
    structural_only: bool = False
    semgrep_rules: str = "[]"  # JSON
    defect_rules: Mapping[str, list[str]] = field(default_factory=dict)  # to switch on
    other_versions: Mapping[str, str] = field(default_factory=dict)  # of defect analyzers
    cpu_seconds: int = field(default_factory=_cpu_seconds)  # read by the driver, for every worker
    sources = ("analyzers", "languages", "runtime", "scoring/facts.py", "scoring/worker.py")

    def start(self, *, overlap: bool = False) -> Worker:
        setups = {language: self._setup(language) for language in LANGUAGES}
        return Worker(
            setups, self.cpu_seconds, structural_only=self.structural_only, overlap=overlap
        )

    def seconds_each(self, language: str) -> float:
        return _STRUCTURAL_SECONDS if self.structural_only else LANGUAGES[language].seconds_each

    def warm_up_seconds(self, language: str) -> float:
        return 0 if self.structural_only else LANGUAGES[language].warm_up_seconds

    def environments(self, languages: Iterable[str]) -> list[Environment]:
        """The protocol's Python first, then those of the analyzers, each once."""
        needed = [python_environment(self.protocol)]
        for language in () if self.structural_only else sorted(languages):
            setup = self._setup(language)
            needed += [analyzer.environment(setup) for analyzer in analyzers_of(language)]
        return list({environment.name: environment for environment in needed}.values())

    def settings(self, language: str) -> object:
        rules = self.semgrep_rules, self.defect_rules.get(language)
        return asdict(self.protocol), self.structural_only, self.cpu_seconds, rules

    def _setup(self, language: str) -> Setup:
        return Setup(
            self.protocol,
            python_environment(self.protocol),
            LANGUAGES[language].scope,
            self.semgrep_rules,
            self.defect_rules.get(language, ()),
            self.other_versions.get(language),
        )
