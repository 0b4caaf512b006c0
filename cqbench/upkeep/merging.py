"""`cqbench store merge`: adds what another store has. It only reads the other, as `sql` does."""

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import counted, tell
from cqbench.scoring.manifest import ModelEntry, ScoringSection
from cqbench.scoring.model_tables import local_copy, with_languages
from cqbench.store.files import damaged_folders
from cqbench.store.store import Store
from cqbench.store.transaction import Content
from cqbench.suites.manifest import SuiteRun, SuitesSection
from cqbench.upkeep.contents import require_whole, suite_runs
from cqbench.upkeep.editing import Edit, editing, has_copy

_REMEDY = "Give one of the two another name with `cqbench store rename`, or remove it."


def merge(store: Location, source: Location) -> None:
    """`store` may be new. What both have from the same samples is no clash, and stays once."""
    if store.is_local == source.is_local and store.is_within(source):
        raise InputError(f"{store} is {source}, or lies in it. Merge into another store.")
    with Store(source) as other:
        require_whole(source, damaged_folders(source, other.manifest))
        with editing(store) as edit:
            require_whole(store, edit.change.damaged)
            merging = _Merge(edit, other)
            models, runs = merging.new_models(), merging.new_runs()
            merging.clashes.check()
            if not (models or runs):
                tell(f"{store} has all that {source} has. Nothing changed.")
                return
            merging.add_models(models)
            merging.add_runs(runs)
            edit.commit(None if edit.models.section.folder else other.table("tasks"))
    added = {"model": models, "suites result": runs}
    tell(f"Added {' and '.join(counted(len(own), noun) for noun, own in added.items() if own)}.")
    ranked = edit.models.section.ranked_scoring
    scored = {name: entry.scoring for name, entry in models.items() if entry.origin == "scored"}
    if apart := [name for name, scoring in scored.items() if scoring != ranked]:
        tell(f"Not ranked, for another protocol or rule set: {', '.join(map(quoted, apart))}.")


class _Merge:
    def __init__(self, edit: Edit, other: Store) -> None:
        self._edit = edit
        self._other = other
        self._store, self._source = edit.change.store, other.location
        self._scoring = other.manifest.section(ScoringSection)
        self._suites = other.manifest.section(SuitesSection).suites
        self.clashes = Faults()
        self._require_same_tasks()

    def new_models(self) -> dict[str, ModelEntry]:
        """Those that the store lacks, or has in fewer languages or without their tests."""
        held, new = self._edit.models.entries, {}
        for name, entry in self._scoring.models.items():
            own = held.get(name)
            if not own:
                # The store may have the same baseline under a name of its own.
                if not (entry.baseline and any(_is_same(each, entry) for each in held.values())):
                    new[name] = entry
            elif difference := _difference(own, entry):
                self._clash(f"{quoted(name)} {difference}")
            elif not _covers(own, entry):
                new[name] = entry
        return new

    def new_runs(self) -> list[SuiteRun]:
        held, new = self._edit.runs, []
        inputs = {
            key: own for run in held.values() for key, own in run.input_digests.items() if own
        }
        for run in suite_runs(self._other.manifest):
            others = [
                f"other {role} of {quoted(model)}"
                for (role, model), digest in run.input_digests.items()
                if digest and inputs.get((role, model), digest) != digest
            ]
            if own := held.get(run.identity):
                if difference := own.difference(run):
                    self._clash(f"the {own.described} {difference}")
            elif others:
                self._clash(f"{others[0]} than the {run.described} needs")
            else:
                new.append(run)
        return new

    def add_models(self, new: dict[str, ModelEntry]) -> None:
        models = self._edit.models
        for name, entry in new.items():
            if not (own := models.entries.get(name)):
                models.put(name, entry, self._files(entry.folder))
                continue
            sides = [(self._store, own), (self._source, entry)]
            # In the languages that both have, the rows with test outcomes stay.
            first, (place, second) = sorted(sides, key=lambda side: not side[1].tests)
            copy = local_copy(*first, self._edit.change.scratch)
            lacking = sorted(set(second.languages) - set(copy.entry.languages))
            both = with_languages(copy, place, second, lacking)
            models.put(name, both.entry, both.files)
        if new:
            section = models.section
            if not section.benchmark:
                section.benchmark = self._scoring.benchmark
                section.removed_baselines = self._scoring.removed_baselines
            section.ranked_scoring = section.ranked_scoring or self._scoring.ranked_scoring
            models.rank_what_is_there()

    def add_runs(self, new: list[SuiteRun]) -> None:
        edit = self._edit
        if self._suites and not edit.suites:
            folder = edit.change.add(self._files(self._suites.folder))
            edit.suites = self._suites.model_copy(update={"folder": folder})
        for run in new:
            edit.put_run(run, self._files(run.folder), with_copy=has_copy(self._source, run))

    def _files(self, folder: str) -> dict[str, Content]:
        return dict(self._other.manifest.files_in(self._source, folder))

    def _clash(self, what: str) -> None:
        self.clashes.add(self._source, f"{self._store} has {what}", _REMEDY)

    def _require_same_tasks(self) -> None:
        ours, theirs = self._edit.models.section, self._scoring
        both = f"{self._store} and {self._source} hold results for"
        if ours.benchmark and theirs.benchmark and ours.benchmark.digest != theirs.benchmark.digest:
            raise InputError(
                f"{both} different tasks ({ours.benchmark.described}; "
                f"{theirs.benchmark.described}). Keep each benchmark in a store of its own."
            )
        if (own := self._edit.suites) and self._suites and own.digest != self._suites.digest:
            raise InputError(f"{both} different problems. Keep each set in a store of its own.")
        entries = [*ours.models.values(), *theirs.models.values()]
        if len({entry.tests.digest for entry in entries if entry.tests}) > 1:
            raise InputError(
                f"{both} different versions of the tasks' tests. First sweep into the older one "
                "with --run-tests."
            )


def _difference(own: ModelEntry, other: ModelEntry) -> str | None:
    if own.origin != other.origin:
        return "from a results file" if own.origin == "imported" else "from its own scoring"
    digests = {language: other.language_digests.get(language) for language in other.languages}
    if not own.has_samples(other.content_digest, digests):
        return "with other results" if own.origin == "imported" else "with other predictions"
    if (scoring := own.scoring) != other.scoring:
        return f"under another protocol or rule set ({scoring.protocol}, {scoring.rule_set})"
    return None


def _covers(own: ModelEntry, other: ModelEntry) -> bool:
    return set(other.languages) <= set(own.languages) and bool(own.tests or not other.tests)


def _is_same(own: ModelEntry, other: ModelEntry) -> bool:
    return own.baseline == other.baseline and not _difference(own, other) and _covers(own, other)
