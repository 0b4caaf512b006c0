"""The section of a store's manifest for `cqbench suites`: the problems, and each result."""

from typing import Literal

from pydantic import BaseModel

from cqbench import __version__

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


class Suites(BaseModel):
    problems: int
    digest: str
    folder: str  # of the table of problems
    runs: list[SuiteRun]


class SuitesSection(BaseModel):
    suites: Suites | None = None
