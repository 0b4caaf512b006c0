"""Scoring's section of a store's manifest: the benchmark, and how each model was scored."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from cqbench import __version__


class Scoring(BaseModel, frozen=True):
    """Rates can be ranked together only if this is equal."""

    protocol: str
    # A digest of rules, mappings and tool versions, and after a dot the protocol's revision if it
    # is not the first. Null if not known.
    rule_set: str | None

    def without_revision(self) -> tuple[str, str | None]:
        return self.protocol, self.rule_set and self.rule_set.partition(".")[0]


class TestsEntry(BaseModel):
    """How a model's tests were run."""

    digest: str  # of the benchmark's tests
    fingerprint: str  # of the sandbox: its code and its pinned packages
    settled: bool = True  # false if an outcome may be the machine's doing


class ModelEntry(BaseModel):
    origin: Literal["scored", "imported"]
    scoring: Scoring
    languages: list[str]
    content_digest: str  # of the samples, however they were saved
    inputs: dict[str, str]  # each file's name and SHA-256
    # Stores of formats 1 and 2 lack the next three fields.
    language_digests: dict[str, str] = {}  # of the samples in each language
    fingerprints: dict[str, str] = {}  # of each language's analysis: its tools, code and limits
    baseline: str | None = None  # which of the benchmark's baselines it is, if any
    tests: TestsEntry | None = None  # null if they were not run here
    rules_digest: str | None = None
    mappings_digest: str | None = None
    tools: dict[str, str] = {}
    pins_digest: str | None = None  # of every pinned package; null if imported or not recorded
    cqbench_version: str = __version__
    folder: str = ""

    def has_samples(self, content_digest: str, language_digests: Mapping[str, str | None]) -> bool:
        """Whether it was made from those samples, at least in the languages that both have."""
        shared = [language for language in language_digests if language in self.languages]
        agree = all(
            self.language_digests.get(each, "") == language_digests[each] for each in shared
        )
        return bool(content_digest) and (
            self.content_digest == content_digest or bool(shared and agree)
        )


class BenchmarkEntry(BaseModel):
    versions: list[str]
    tasks: int
    digest: str  # of the tasks and their references

    @property
    def described(self) -> str:
        return f"{self.tasks:,} of {', '.join(self.versions) or 'no benchmark'}"


class ScoringSection(BaseModel):
    benchmark: BenchmarkEntry | None = None
    ranked_scoring: Scoring | None = None
    models: dict[str, ModelEntry] = {}
    removed_baselines: list[str] = []  # by `store remove`, so that a sweep leaves them out
    folder: str = ""  # of the tables that span all models
