"""Gives a store its lost or damaged manifest back, for `cqbench store recover`.

A store of format 3 or later has a spare copy. For an earlier one the manifest is made anew, from
the tables that its `views.sql` names. No table records its inputs, so those stay unknown.
"""

import re
from collections import defaultdict
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.core.ownership import MANIFEST, VIEWS
from cqbench.store.lock import writer_lock
from cqbench.store.manifest import (
    SPARE_MANIFEST,
    LostManifestError,
    Manifest,
    read_manifest,
    table_file,
)

_TABLE_FILE = re.compile(r"'(data/[0-9a-f]{16})/(\w+)\.parquet'")
_UNKNOWN_INPUTS: dict[str, Any] = {"content_digest": "", "inputs": {}}
_SUITE_JOBS = {
    "rollouts": "faithfulness",
    "correctness": "correctness",
    "agreement_runs": "agreement",
}


def recover(store: Location) -> bool:
    """Returns whether there was anything to do."""
    if not _is_lost(store):
        return False
    with writer_lock(store):
        if _is_lost(store):  # another run may have been first
            (store / MANIFEST).write_bytes((_spare(store) or _rebuilt(store)).as_json())
    return True


def _is_lost(store: Location) -> bool:
    try:
        if not read_manifest(store):
            raise InputError(f"{store} is not a store. Check the path.")
    except LostManifestError:
        return True
    return False


def _spare(store: Location) -> Manifest | None:
    file = store / SPARE_MANIFEST
    try:
        return Manifest.model_validate_json(file.read_bytes()) if file.exists() else None
    except ValidationError:
        return None


class _Tables:
    """The tables that a store's `views.sql` names."""

    def __init__(self, store: Location) -> None:
        self._store = store
        self.by_folder: dict[str, list[str]] = defaultdict(list)
        for folder, table in _TABLE_FILE.findall((store / VIEWS).read_text()):
            self.by_folder[folder].append(table)

    def folders(self, table: str) -> list[str]:
        return [folder for folder, tables in self.by_folder.items() if table in tables]

    def read(self, folder: str, table: str, columns: list[str] | None = None) -> pa.Table:
        file = self._store / table_file(folder, table)
        try:
            with file.open_seekable() as stream:
                return pq.ParquetFile(stream).read(columns)
        except (OSError, pa.ArrowException) as error:
            raise InputError(f"{file} cannot be read: {error}\nRestore it from a copy.") from None


def _rebuilt(store: Location) -> Manifest:
    tables = _Tables(store)
    if not tables.by_folder:
        raise InputError(f"{store / VIEWS} names no table. Restore {MANIFEST} from a copy.")
    sections = _scoring_section(tables) | _suites_section(tables)
    return Manifest.model_validate({"tables": tables.by_folder, **sections})


def _scoring_section(tables: _Tables) -> dict[str, Any]:
    if not (shared := next(iter(tables.folders("tasks")), None)):
        return {}
    tasks = tables.read(shared, "tasks").to_pydict()
    for text in ("prompt", "reference_code"):  # a benchmark's digest leaves these out
        tasks.pop(text, None)
    listed = {row["model"]: row for row in tables.read(shared, "models").to_pylist()}
    models, ranked_scoring = {}, None
    for folder in tables.folders("verdicts"):
        verdicts = tables.read(folder, "verdicts", ["model", "language"])
        row = listed[verdicts["model"][0].as_py()]
        scoring = {"protocol": row["protocol"], "rule_set": row["rule_set"]}
        ranked_scoring = scoring if row["ranked"] else ranked_scoring
        models[row["model"]] = _UNKNOWN_INPUTS | {
            "origin": row["origin"],
            "scoring": scoring,
            "languages": sorted(verdicts["language"].unique().to_pylist()),
            "folder": folder,
        }
    benchmark = {
        "versions": sorted(set(tasks["benchmark_version"])),
        "tasks": len(tasks["task_id"]),
        "digest": digest(tasks),
    }
    return {
        "benchmark": benchmark,
        "ranked_scoring": ranked_scoring,
        "models": models,
        "folder": shared,
    }


def problems_digest(problems: pa.Table) -> str:
    """Of the columns of the table `problems` that every format has."""
    return digest(problems.select(["instance_id", "library", "perturbation_type"]).to_pydict())


def _suites_section(tables: _Tables) -> dict[str, Any]:
    if not (shared := next(iter(tables.folders("problems")), None)):
        return {}
    runs = [
        _UNKNOWN_INPUTS | {"job": job, "folder": folder} | names
        for table, job in _SUITE_JOBS.items()
        for folder in tables.folders(table)
        for names in tables.read(folder, table, ["model", "suite_model"])[:1].to_pylist()
    ]
    problems = tables.read(shared, "problems")
    described = {"problems": len(problems), "digest": problems_digest(problems)}
    return {"suites": described | {"folder": shared, "runs": runs}}
