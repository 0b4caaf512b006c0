"""Finds a benchmark's files and the rules that belong to it, for every command that takes one."""

import json
import os
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel, ValidationError

from cqbench.core import s3
from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike
from cqbench.core.paths import MAPPINGS, STARTER, fetched
from cqbench.core.terminal import tell
from cqbench.inputs.records import SUFFIXES
from cqbench.languages.registry import DEFECTS
from cqbench.scoring.mappings import mapping_file
from cqbench.scoring.predictions import Target
from cqbench.scoring.rulebook import (
    OFFICIAL_RULES,
    Rulebook,
    read_rulebook,
)
from cqbench.scoring.task_tests import Tests, read_tests
from cqbench.scoring.tasks import TASKS, read_task_table

OFFICIAL = "cqbench-v1"
_STARTER_RULES = STARTER / "rules/semgrep.yaml"
THRESHOLD = 3  # an output with this many findings counts towards selecting its task


class BenchmarkManifest(BaseModel, extra="allow"):
    """A benchmark's `manifest.json`. Paths are relative to it."""

    rules: str | None = None
    mappings: str | None = None
    made_by: str | None = None  # the cqbench command that wrote the benchmark
    threshold: int = THRESHOLD
    sha256: dict[str, str] = {}


def fetched_release() -> Path:
    """Where the official release lies once fetched, laid out like a checkout."""
    return fetched(OFFICIAL)


def reference_author(baselines: Container[str]) -> str | None:
    """The baseline that is the reference solution."""
    return next((name for name in ("human", "reference") if name in baselines), None)


@dataclass(frozen=True)
class Benchmark:
    tasks_file: Location
    references_file: Location

    @staticmethod
    def find(given: PathLike | None) -> "Benchmark":
        """From a folder, an official checkout, or the name `starter` or `cqbench-v1`."""
        if given is None:
            return NoBenchmark()
        folder = Location.of(given)
        if given in ("starter", OFFICIAL) and not folder.exists():
            folder = Location.of(fetched_release() if given == OFFICIAL else STARTER)
            if not folder.exists():
                raise InputError(f"{OFFICIAL} is not on this machine. Get it with `cqbench fetch`.")
        for candidate in (folder, folder / "benchmark") if folder.is_folder() else ():
            if (candidate / "tasks.jsonl").exists():
                return Benchmark(candidate / "tasks.jsonl", candidate / "references.jsonl")
        raise InputError(
            f"{folder} is not a benchmark. Give --benchmark a folder with tasks.jsonl and "
            f"references.jsonl, or the name `starter` or `{OFFICIAL}`."
        )

    @property
    def folder(self) -> Location:
        return self.tasks_file.parents[0]

    @property
    def places(self) -> list[Location]:
        """The benchmark's own files, which a search for predictions must skip."""
        return [self.tasks_file, self.references_file, self.folder]

    @cached_property
    def tasks(self) -> pa.Table:
        return read_task_table(self.tasks_file, self.references_file)

    @cached_property
    def targets(self) -> dict[str, Target]:
        """By task id, in order."""
        ids, *fields = (self.tasks[name].to_pylist() for name in ("task_id", *Target._fields))
        return dict(zip(ids, map(Target, *fields), strict=True))

    @cached_property
    def tests(self) -> dict[str, Tests]:
        """By task id. They are not part of `digest`, so a store outlives a change to them."""
        _ = self.tasks  # a fault in a task is reported as such
        return read_tests(self.tasks_file)

    @property
    def versions(self) -> list[str]:
        return sorted(self.tasks["benchmark_version"].unique().to_pylist())

    @property
    def is_official(self) -> bool:
        return OFFICIAL in self.versions

    @cached_property
    def digest(self) -> str:
        return digest(self.tasks.to_pydict())

    def files_in(self, name: str) -> dict[str, Location]:
        """The `baselines` or the `results`, by model."""
        files = (self.folder / name).files(lambda entry: entry.name.startswith("."))
        by_model: dict[str, Location] = {}
        for file in files:
            if file.name.endswith(SUFFIXES) and by_model.setdefault(file.stem, file) is not file:
                raise InputError(f"{by_model[file.stem]} and {file} are one baseline. Rename one.")
        return by_model

    def inputs(self, rules: PathLike | None, mappings: PathLike | None) -> list[Location]:
        """The files that scoring reads, which no output may replace."""
        files = [self.tasks_file, self.references_file, self.folder / "manifest.json"]
        with suppress(InputError):  # --structural-only needs no rules
            rules_file, tables = self.rulebook_files(rules, mappings)
            files += [rules_file, *(mapping_file(tables, language) for language in DEFECTS)]
        return files

    def rulebook(self, rules: PathLike | None = None, mappings: PathLike | None = None) -> Rulebook:
        return read_rulebook(*self.rulebook_files(rules, mappings))

    def rulebook_files(
        self, rules: PathLike | None = None, mappings: PathLike | None = None
    ) -> tuple[Location, Location]:
        if rules and mappings:
            return Location.of(rules), Location.of(mappings)
        own_rules, own_mappings = (
            self._official_files(rules) if self.is_official else self._own_files()
        )
        return Location.of(rules or own_rules), Location.of(mappings or own_mappings)

    def _official_files(self, rules: PathLike | None) -> tuple[Location, Location]:
        around_rules = _folders_around(Location.of(rules)) if rules else []
        fetched_root = Location.of(fetched_release())
        for root in [*_folders_around(self.tasks_file), fetched_root, *around_rules]:
            if _is_checkout(root):
                return root / OFFICIAL_RULES, root / "mappings"
        raise InputError(
            f"{self.tasks_file} holds {OFFICIAL} tasks, which are scored with the official rules "
            "and mappings, and those are not here. Get them with `cqbench fetch`, or name them "
            "with --rules FILE and --mappings FOLDER."
        )

    def _own_files(self) -> tuple[Location, Location]:
        manifest = self.manifest()
        in_folder = [file for file in (self.folder / "rules").files() if file.stem == "semgrep"]
        if self.tasks_file.is_link() and not (in_folder or manifest.rules or manifest.mappings):
            # A symlink with no rules beside it uses the rules of the benchmark that it points to.
            return Benchmark(self.tasks_file.target, self.references_file)._own_files()
        rules = self.folder / manifest.rules if manifest.rules else next(iter(in_folder), None)
        mappings = self.folder / manifest.mappings if manifest.mappings else None
        return Location.of(rules or _STARTER_RULES), Location.of(mappings or MAPPINGS)

    def manifest(self) -> BenchmarkManifest:
        file = self.folder / "manifest.json"
        try:
            fields = json.loads(file.read_bytes()) if file.exists() else {}
            # An official checkout may have a manifest of its own kind.
            foreign = isinstance(fields, dict) and fields and "made_by" not in fields
            return BenchmarkManifest.model_validate({} if foreign and self.is_official else fields)
        except (ValueError, ValidationError) as error:
            raise InputError(f"{file} is not a benchmark's manifest: {error}") from None


class NoBenchmark(Benchmark):
    """For code that answers no benchmark: it has no tasks, no baselines and the default rules."""

    def __init__(self) -> None:
        super().__init__(Location.of(os.devnull), Location.of(os.devnull))

    @property
    def places(self) -> list[Location]:
        return []

    @cached_property
    def tasks(self) -> pa.Table:
        return TASKS.empty_table()

    @cached_property
    def tests(self) -> dict[str, Tests]:
        return {}

    def files_in(self, name: str) -> dict[str, Location]:
        return {}

    def rulebook_files(
        self, rules: PathLike | None = None, mappings: PathLike | None = None
    ) -> tuple[Location, Location]:
        if _is_checkout(release := Location.of(fetched_release())):
            defaults = release / OFFICIAL_RULES, release / "mappings"
        else:
            defaults = Location.of(_STARTER_RULES), Location.of(MAPPINGS)
            if not rules:
                tell(
                    "Only the starter's few security rules are in use. `cqbench fetch` gets the "
                    "official 1,847, which are then the default."
                )
        return Location.of(rules or defaults[0]), Location.of(mappings or defaults[1])


def _folders_around(file: Location) -> list[Location]:
    return [*file.parents, *file.target.parents]


def _is_checkout(root: Location) -> bool:
    workbooks = [defects.workbook for defects in DEFECTS.values()]
    needed = [OFFICIAL_RULES, *(f"mappings/{each.path}" for each in workbooks if each)]
    try:
        return all((root / name).exists() for name in needed)
    except OSError as error:
        if s3.is_denied(error):  # the credentials may allow only a prefix below this folder
            return False
        raise
