"""`cqbench store rename` and `remove`, and the transaction over both jobs that `merge` shares."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import tell
from cqbench.inputs.models import ModelName
from cqbench.inputs.records import well_formed
from cqbench.scoring.baselines import baseline_of
from cqbench.scoring.changes import ModelChanges
from cqbench.store.files import read_table
from cqbench.store.manifest import require_manifest
from cqbench.store.transaction import Content, Transaction, transaction
from cqbench.suites import layout
from cqbench.suites.exporting import adopt_copy, export_verdicts
from cqbench.suites.manifest import SuiteRun, SuitesSection
from cqbench.upkeep.contents import model_names, require_models, require_whole, suite_runs


class Edit:
    """Changes to the results of scoring and of suites, which are committed together."""

    def __init__(self, change: Transaction) -> None:
        self.change = change
        self.models = ModelChanges(change)
        self.suites = change.manifest.section(SuitesSection).suites
        self.runs = {run.identity: run for run in suite_runs(change.manifest)}
        self._copies = layout.DataSetFolder(change.store, layout.VERDICTS)

    def put_run(self, run: SuiteRun, tables: dict[str, Content], *, with_copy: bool) -> None:
        """`with_copy` also writes its verdicts in the data set's layout."""
        if with_copy:
            self._copies.check([ModelName.of(run.model)], [], overwrite=True)
        self.runs[run.identity] = run.model_copy(update={"folder": self.change.add(tables)})
        if with_copy:
            export_verdicts(self.change, ModelName.of(run.model), self._copies)

    def remove_run(self, run: SuiteRun) -> None:
        if has_copy(self.change.store, run) and not self.change.damaged:
            adopt_copy(self.change, ModelName.of(run.model))
        self.change.drop(self.runs.pop(run.identity).folder)

    def commit(self, tasks: pa.Table | None = None) -> None:
        change, suites = self.change, self.suites
        if suites and self.runs:
            suites.runs = [self.runs[identity] for identity in sorted(self.runs)]
        elif suites:  # so the store is free for any problems
            change.drop(suites.folder)
        if self.models.changed and not self.models.entries:
            change.drop(self.models.section.folder)
        require_whole(change.store, change.damaged & change.manifest.tables.keys())
        scoring = self.models.finish(tasks) if self.models.changed else self.models.section
        change.commit(scoring, SuitesSection(suites=suites if self.runs else None))
        self.delete_leftovers()

    def delete_leftovers(self) -> None:
        """The tables and the copies that no longer count, also those of a run that was killed."""
        self.change.delete_unused_files()
        judged = [run.model for run in self.runs.values() if run.job == "faithfulness"]
        self._copies.remove_all_but(judged)


@contextmanager
def editing(store: Location) -> Iterator[Edit]:
    with transaction(store) as change:
        edit = Edit(change)
        edit.delete_leftovers()
        yield edit


def rename(store: Location, old: str, new: str) -> None:
    """In every table. A model's statistics are drawn again, since their seeds hold its name."""
    if not new or well_formed(new) != new:
        raise InputError(f"{quoted(new)} cannot name a model. Use UTF-8 text that is not empty.")
    require_manifest(store)
    with editing(store) as edit:
        manifest = edit.change.manifest
        require_models(store, manifest, [old])
        if new in model_names(manifest):
            raise InputError(
                f"{store} has a model {quoted(new)}. Choose another name, or remove that one first."
            )
        require_whole(store, edit.change.damaged)
        for run in [run for run in edit.runs.values() if old in run.models]:
            names = {role: new for role in ("model", "suite_model") if getattr(run, role) == old}
            tables = _renamed(manifest.files_in(store, run.folder), old, new)
            with_copy = has_copy(store, run)
            edit.remove_run(run)
            edit.put_run(run.model_copy(update=names), tables, with_copy=with_copy)
        if entry := edit.models.entries.get(old):
            entry.baseline = baseline_of(old, entry)  # so that a sweep knows it under its new name
            tables = _renamed(manifest.files_in(store, entry.folder), old, new)
            edit.models.remove(old)
            edit.models.put(new, entry, tables)
        edit.commit()
    tell(f"Renamed {quoted(old)} to {quoted(new)}.")


def remove(store: Location, names: Collection[str]) -> None:
    """With every result of suites that they had a part in."""
    require_manifest(store)
    with editing(store) as edit:
        require_models(store, edit.change.manifest, names)
        runs = [run for run in edit.runs.values() if not run.models.isdisjoint(names)]
        for run in runs:
            edit.remove_run(run)
        entries = {name: entry for name, entry in edit.models.entries.items() if name in names}
        for name in entries:
            edit.models.remove(name)
        section = edit.models.section
        baselines = filter(None, map(baseline_of, entries, entries.values()))
        section.removed_baselines = sorted({*section.removed_baselines, *baselines})
        if any(each.scoring == section.ranked_scoring for each in entries.values()):
            edit.models.rank_what_is_there()
        edit.commit()
    for name in entries:
        tell(f"Removed {quoted(name)}.")
    for run in runs:
        tell(f"Removed the {run.described}.")


def has_copy(store: Location, run: SuiteRun) -> bool:
    """Whether the store also has this result in the data set's layout."""
    with suppress(InputError):  # no folder can have so long a name
        file = layout.DataSetFolder(store, layout.VERDICTS).file(ModelName.of(run.model))
        return run.job == "faithfulness" and file.exists()
    return False


def _renamed(files: dict[str, Location], old: str, new: str) -> dict[str, Content]:
    def renamed(rows: pa.Table) -> pa.Table:
        for place, column in enumerate(rows.column_names):
            if column in ("model", "suite_model"):
                names = pc.if_else(pc.equal(rows[column], old), new, rows[column])
                rows = rows.set_column(place, column, names)
        return rows

    return {table: map(renamed, read_table(file, table)) for table, file in files.items()}
