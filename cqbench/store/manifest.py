"""A store's `manifest.json`: what it holds, and how each model was scored."""

import json
from typing import Literal

from pydantic import BaseModel, ValidationError

from cqbench import __version__
from cqbench.core.errors import InputError
from cqbench.core.locations import Location

FORMAT_VERSION = 2  # a manifest of version 1 is one of these without `suites`
MANIFEST = "manifest.json"

SuiteJob = Literal["faithfulness", "correctness", "agreement"]


class Scoring(BaseModel, frozen=True):
    """Rates can be ranked together only if this is equal."""

    protocol: str
    rule_set: str | None  # a digest of rules, mappings and tool versions; null if not known


class ModelEntry(BaseModel):
    origin: Literal["scored", "imported"]
    scoring: Scoring
    languages: list[str]
    content_digest: str  # of the samples, however they were saved
    inputs: dict[str, str]  # each file's name and SHA-256
    rules_digest: str | None = None
    mappings_digest: str | None = None
    tools: dict[str, str] = {}
    cqbench_version: str = __version__
    folder: str = ""


class BenchmarkEntry(BaseModel):
    versions: list[str]
    tasks: int
    digest: str  # of the tasks and their references


class SuiteRun(BaseModel):
    job: SuiteJob
    model: str
    suite_model: str | None = None  # whose suites the model's solutions met
    origin: Literal["scored", "imported"] = "scored"
    content_digest: str
    inputs: dict[str, str]
    settings: dict[str, int | float | None] = {}
    tools: dict[str, str] = {}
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


class Manifest(BaseModel):
    """A store holds sweeps of one benchmark, suites for one set of problems, or both."""

    format_version: int = FORMAT_VERSION
    benchmark: BenchmarkEntry | None = None
    ranked_scoring: Scoring | None = None
    models: dict[str, ModelEntry] = {}
    folder: str = ""  # of the tables that span all models
    suites: Suites | None = None


def read_manifest(store: Location) -> Manifest | None:
    file = store / MANIFEST
    if not file.exists():
        return None
    try:
        content = json.loads(file.read_bytes())
        if isinstance(content, dict) and content.get("format_version", 0) > FORMAT_VERSION:
            raise InputError(
                f"{store} has format version {content['format_version']}, and this cqbench reads "
                f"up to {FORMAT_VERSION}. Upgrade cqbench."
            )
        manifest = Manifest.model_validate(content)
        if not (manifest.benchmark or manifest.suites):
            raise ValueError
        return manifest
    except (ValueError, TypeError, ValidationError):
        raise InputError(
            f"{file} is not a store's manifest. Give --store another folder."
        ) from None
