"""The `Analyzer` class, which every tool that examines samples extends. The worker calls it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from cqbench.analyzers.protocols import Protocol
from cqbench.analyzers.semgrep_scope import Scope
from cqbench.core.forks import lazy
from cqbench.runtime.supervisor import AnalysisError, Server, Supervisor
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure

Facts = dict[str, Any]  # by the columns of `scoring.facts.FACTS`
Outcome = Facts | AnalysisError


@dataclass(frozen=True)
class Setup:
    """What a run tells the analyzers of one language."""

    protocol: Protocol
    python: Environment  # the protocol's own Python
    scope: Scope
    semgrep_rules: str  # JSON
    defect_rules: Sequence[str]  # the rules to switch on
    version: str | None  # of the defect analyzer, if the user chose another than the pinned one


@dataclass
class Sample:
    """One piece of code, with the facts that are known about it so far."""

    code: str
    facts: Facts = field(default_factory=dict)
    sources: dict[str, Any] = field(default_factory=dict)  # from the language's `Reader.sources`

    def text(self, purpose: str) -> str:
        return str(self.sources.get(purpose, self.code))

    def placed(self, findings: list[Facts]) -> list[Facts]:
        """If the analyzer read a rewritten text, add each finding's position as submitted."""
        origins = self.sources.get("origins", [])
        for finding in findings if origins else ():
            finding["submitted"] = position = {}
            for line, column in (("line", "column"), ("end_line", "end_column")):
                position[line], shift = origins[min(finding[line], len(origins)) - 1]
                position[column] = max(1, finding[column] + shift)
        return findings


class Analyzer(ABC):
    """Making one is cheap: it installs and starts its tool when it first gets a sample."""

    name: ClassVar[str]  # opens the reason on the row of a sample that it failed on

    def __init__(self, supervisor: Supervisor, setup: Setup) -> None:
        self._supervisor = supervisor
        self._setup = setup

    @staticmethod
    @abstractmethod
    def environment(setup: Setup) -> Environment:
        """The pinned environment that the tool runs in."""

    @abstractmethod
    def analyze(self, samples: Sequence[Sample]) -> Sequence[Outcome]:
        """For each sample, the facts to add or the reason why there are none."""

    @lazy
    def _installed(self) -> Environment:
        return ensure(self.environment(self._setup))

    def _serve(self, group: str, script: str) -> Server:
        """A warm process for a defect analyzer that is driven by a script."""
        settings = {
            "prefix": str(self._installed.prefix),
            "rules": self._setup.defect_rules,
            "honors_markers": self._setup.protocol.honors_markers,
            "closes_blind_spots": self._setup.protocol.closes_blind_spots,
        }
        return Server(self._supervisor, self._installed, group, script, settings)
