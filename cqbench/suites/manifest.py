"""The section of a store's manifest for `cqbench suites`: the problems, and each result."""

from typing import Literal

from pydantic import BaseModel

from cqbench import __version__
from cqbench.core.faults import quoted

SuiteJob = Literal["faithfulness", "correctness", "agreement"]


class SuiteRun(BaseModel):
    job: SuiteJob
    model: str
    suite_model: str | None = None  # for agreement, the model that wrote the suites
    origin: Literal["scored", "imported"] = "scored"
    content_digest: str
    inputs: dict[str, str]
    settings: dict[str, int | float | None] = {}
    # Stores of format 2 lack the next two fields.
    digests: dict[str, str] = {}  # of the rows that it read: `solutions`, `suites` or both
    unsettled: int = 0  # failures that the machine may have caused; the next run retries them
    tools: dict[str, str] = {}
    pins_digest: str | None = None  # of every pinned package; null if imported or not recorded
    cqbench_version: str = __version__
    folder: str = ""

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.job, self.model, self.suite_model or ""

    @property
    def options(self) -> str:
        """The settings, as the command line spells them."""
        given = {name: value for name, value in self.settings.items() if value is not None}
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given.items())

    @property
    def models(self) -> set[str]:
        return {self.model, self.suite_model or self.model}

    @property
    def described(self) -> str:
        against = f" against {quoted(self.suite_model)}" if self.suite_model else ""
        return f"{self.job} of {quoted(self.model)}{against}"

    @property
    def input_digests(self) -> dict[tuple[str, str], str | None]:
        """The digest of the solutions and of the suites that it read, by role and model."""
        owners = {"suites" if self.job == "faithfulness" else "solutions": self.model}
        if self.suite_model:
            owners["suites"] = self.suite_model
        return {(role, model): self.digests.get(role) for role, model in owners.items()}

    def difference(self, new: "SuiteRun") -> str | None:
        """How this stored result differs from a new one of the same job and models."""
        if not self.content_digest:
            return "from samples that its recovered manifest does not record"
        if self.origin != new.origin:
            return "from published verdicts" if self.origin == "imported" else "from its own run"
        if self.content_digest != new.content_digest:
            return "from different samples"
        return f"with other options ({self.options})" if self.settings != new.settings else None


class Suites(BaseModel):
    problems: int
    digest: str
    folder: str  # of the table of problems
    runs: list[SuiteRun]


class SuitesSection(BaseModel):
    suites: Suites | None = None
