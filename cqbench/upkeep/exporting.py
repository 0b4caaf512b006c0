"""`cqbench store export`: a store's contents as plain files, through each job's own exporter."""

import re
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.core.ownership import OUTPUT_DIR_REMEDY, OwnedFolder, is_store, require_writable
from cqbench.core.scratch import Scratch
from cqbench.inputs.models import ModelName
from cqbench.reporting.query_output import print_rows
from cqbench.scoring.exporting import export_results
from cqbench.scoring.manifest import ScoringSection
from cqbench.scoring.model_tables import local_copy
from cqbench.store.files import damaged_folders
from cqbench.store.store import Store
from cqbench.suites import layout
from cqbench.suites.exporting import export_verdicts
from cqbench.upkeep.contents import model_names, require_models, require_whole, suite_runs

# The views to export for a stored table, where they say more than it does.
_VIEWS_FOR = {
    "verdicts": ["gates", "rates", "leaderboard"],
    "resamples": ["comparisons"],
    "suite_intervals": ["suite_estimates"],
}
_WITHOUT_A_FORMAT = ("rollouts", "correctness", "agreement_runs", "agreement_tests")
_TASKS_OF = (
    "SELECT task_id FROM verdicts WHERE model = ? GROUP BY ALL ORDER BY min(position), task_id"
)
_UNSAFE_IN_A_NAME = re.compile(r'[\x00-\x1f\x7f%/\\:*?"<>|]|^\.')
_LONGEST_STEM_BYTES = 200


def export(store: Store, output: Location, form: str, models: Collection[str]) -> list[str]:
    """`form` is `results` or `parquet`; without `models`, all. Returns the files' names."""
    require_models(store.location, store.manifest, models)
    require_whole(store.location, damaged_folders(store.location, store.manifest))
    output.require_no_file("--output-dir")
    require_writable(output)
    is_inside = output.is_local == store.location.is_local and output.is_within(store.location)
    if is_inside or is_store(output):
        raise InputError(f"{output} is a store, or lies in one. Give --output-dir another folder.")
    chosen = sorted(models or model_names(store.manifest))
    with Scratch() as scratch:
        folder = scratch / "export"
        folder.mkdir()
        if form == "parquet":
            for table in store.manifest.files():
                for view in _VIEWS_FOR.get(table, [table]):
                    _write_view(store, view, chosen, folder / f"{view}.parquet")
        else:
            _write_results(store, chosen, folder, scratch)
        files = {str(file.relative_to(folder)): file for file in _files_below(folder)}
        OwnedFolder(output, "export").write(files, OUTPUT_DIR_REMEDY)
    return list(files)


def _write_results(store: Store, models: list[str], folder: Path, scratch: Path) -> None:
    root, entries = Location.of(folder), store.manifest.section(ScoringSection).models
    for name in filter(entries.__contains__, models):
        copy = local_copy(store.location, entries[name], scratch)
        export_results(copy.folder, store.sql(_TASKS_OF, [name]), root / f"{_stem(name)}.jsonl")
        shutil.rmtree(copy.folder)
    runs = [run for run in suite_runs(store.manifest) if not run.models.isdisjoint(models)]
    for run in runs:
        if run.job == "faithfulness":
            verdicts = layout.DataSetFolder(root, layout.VERDICTS)
            export_verdicts(store, ModelName.of(run.model), verdicts)
    held = {table for run in runs for table in store.manifest.tables[run.folder]}
    for table in held.intersection(_WITHOUT_A_FORMAT):
        _write_view(store, table, models, folder / "suites" / f"{table}.jsonl")


def _write_view(store: Store, view: str, models: list[str], file: Path) -> None:
    """The rows in which any of these models has a part, in the format of the file's suffix."""
    columns = store.sql(f"FROM {view} LIMIT 0").column_names
    names = ", ".join(sorted({"model", "suite_model", "baseline"}.intersection(columns)))
    query = f"FROM {view}" + f" WHERE list_has_any([{names}], ?::VARCHAR[])" * bool(names)
    file.parent.mkdir(exist_ok=True)
    with (
        store.stream(query, [models] if names else []) as batches,
        file.open("w", encoding="utf-8") as out,
    ):
        print_rows(batches, file.suffix[1:], out)


def _files_below(folder: Path) -> Iterator[Path]:
    """But for the hidden records that exporters keep."""
    return (file for file in sorted(folder.rglob("[!.]*")) if file.is_file())


def _stem(model: str) -> str:
    """A file's name that no other model has, and that leads out of no folder."""
    stem = _UNSAFE_IN_A_NAME.sub(lambda found: f"%{ord(found[0]):02X}", model)
    start = stem.encode()[:_LONGEST_STEM_BYTES].decode(errors="ignore")
    return stem if start == stem else f"{start}-{digest(model)[:12]}"
