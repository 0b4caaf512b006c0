"""Compares a sweep's models with those in the store, and commits the newly scored ones.

`sweep` uses `StoredModels` inside its transaction. `generate` and `submit` call `section_for` to
refuse the wrong store before they start.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import tell
from cqbench.runtime.supervisor import BY_MACHINE
from cqbench.scoring.appending import Extension, extend
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.changes import ModelChanges
from cqbench.scoring.judging import Judge
from cqbench.scoring.manifest import BenchmarkEntry, ModelEntry, ScoringSection
from cqbench.scoring.model_tables import Addition, local_copy, with_languages
from cqbench.scoring.staging import Staged
from cqbench.scoring.task_tests import TESTED_LANGUAGE
from cqbench.scoring.task_texts import tasks_with_texts
from cqbench.scoring.testing import Tester, judged, outcomes_in, with_outcomes
from cqbench.store.manifest import Manifest, table_file
from cqbench.store.store import connect
from cqbench.store.transaction import Conflict, Status, Transaction

_FAILURES = f"""
SELECT model, bool_or(regexp_matches(failure, '{BY_MACHINE}')) AS by_machine
FROM verdicts WHERE failure IS NOT NULL GROUP BY model
"""
_REMEDY = (
    "Add --overwrite to replace it, or --append to add to its samples; or rename it: NAME=PATH, or "
    "generate's --name."
)
_NO_BENCHMARK = "Name that benchmark with --benchmark, or give another --store."


def section_for(store: Location, manifest: Manifest, benchmark: Benchmark) -> ScoringSection:
    """The manifest's scoring section. Refuses a store with results for another benchmark."""
    section = manifest.section(ScoringSection)
    if (stored := section.benchmark) and stored.digest != benchmark.digest:
        raise InputError(
            f"{store} holds results for other tasks ({stored.described}). "
            + ("Give each benchmark a --store of its own." if benchmark.versions else _NO_BENCHMARK)
        )
    return section


class StoredModels:
    """The models of a store, as one transaction reads and changes them."""

    def __init__(self, change: Transaction, benchmark: Benchmark, judge: Judge) -> None:
        self._change = change
        self._benchmark = benchmark
        self._judge = judge
        section_for(change.store, change.manifest, benchmark)
        self._models = ModelChanges(change)
        self.section, self.entries = self._models.section, self._models.entries
        self._extensions: dict[str, Extension] = {}
        for entry in self.entries.values():
            if entry.origin == "imported" and entry.folder in change.damaged:
                entry.content_digest = ""  # so that its file is read again

    def select(self, models: Sequence[Staged], *, overwrite: bool) -> list[Staged]:
        """The models that need scoring. Refuses any that conflict with a stored one."""
        self._require_damaged_among(models)
        for staged in models:
            entry = self.entries.get(staged.name)
            if (
                entry
                and entry.scoring != self._judge.scoring
                and (kept := _languages_kept(entry, staged))
            ):
                raise InputError(
                    f"The store has {quoted(staged.name)} under another protocol or rule set, also "
                    f"for {', '.join(kept)}. To replace it, add --overwrite and leave out "
                    "--language; or give the model another name with NAME=PATH."
                )
        return self._change.choose(models, self._status, overwrite=overwrite, noun="model")

    def extend(self, models: Sequence[Staged], *, run_tests: bool) -> list[Staged]:
        """What to score so that each of these stored models gains the samples that it lacks."""
        change = self._change
        for number, staged in enumerate(models):
            entry, name = self.entries[staged.name], quoted(staged.name)
            self._require_extendable(entry, staged)
            folder, is_fresh = change.scratch / f"append-{number}", self._is_fresh(entry, staged)
            new = extend(change.store, entry, staged, folder, is_fresh=is_fresh)
            if entry.tests and TESTED_LANGUAGE in new.languages and not run_tests:
                raise InputError(f"The samples of {name} took their tests. Add --run-tests.")
            self._extensions[staged.name] = new
        for name, new in self._extensions.items():
            tell(f"{quoted(name)} gains {new.described}.")
        return [new.to_score for new in self._extensions.values() if new.to_score]

    def completed(self, scored: Mapping[str, Addition]) -> dict[str, Addition]:
        """Each with the stored rows that it was appended to, or in the languages left out."""
        store, completed = self._change.store, dict(scored)
        for name in scored.keys() & self.entries.keys():
            new, earlier = scored[name], self.entries[name]
            kept = _languages_kept(earlier, new.entry)
            if name in self._extensions:
                completed[name] = self._extensions[name].completed(new, store)
            else:
                completed[name] = with_languages(new, store, earlier, kept)
        return completed

    def tested(
        self, scored: dict[str, Addition], named: Sequence[Staged], tester: Tester
    ) -> dict[str, Addition]:
        """Run the tests of the named models, and of any stored one whose outcomes are outdated."""
        names = [staged.name for staged in named if TESTED_LANGUAGE in staged.languages]
        names += [name for name, entry in self.entries.items() if entry.tests]
        to_test = {
            name: scored.get(name) or self._copy(name)
            for name in dict.fromkeys(names)
            if name in scored or self.entries[name].tests != tester.entry
        }
        return scored | tester.test(to_test)

    def untested(self, scored: dict[str, Addition], tester: Tester) -> dict[str, Addition]:
        """Run nothing. Stored outcomes stay for as long as their samples and tests are the same."""
        changed = dict(scored)
        for name, entry in self.entries.items():
            if not entry.tests:
                continue
            if entry.tests.digest != tester.entry.digest:
                tell(f"The tests have changed since {quoted(name)} took them: add --run-tests.")
                changed[name] = with_outcomes(
                    scored.get(name) or self._copy(name), judged([]), None
                )
            elif entry.folder in self._change.damaged:
                tell(f"The outcomes of {quoted(name)} went with its damaged file: add --run-tests.")
            elif (new := scored.get(name)) and _same_tested_samples(entry, new.entry):
                outcomes = outcomes_in(self._change.store / table_file(entry.folder, "verdicts"))
                changed[name] = with_outcomes(new, outcomes, entry.tests)
        return changed

    def commit(self, additions: Mapping[str, Addition]) -> None:
        change, section, benchmark = self._change, self.section, self._benchmark
        # Without analyzers there is nothing to rank by, so the ranks stay as they were.
        unchanged = section.ranked_scoring if self._judge.analysis.structural_only else None
        ranked_scoring = unchanged or self._judge.scoring
        is_damaged = section.folder in change.damaged
        if ranked_scoring == section.ranked_scoring and not (additions or is_damaged):
            return
        for name, addition in additions.items():
            for former in self._former_names(name, addition.entry, additions):
                self._models.remove(former)
            self._models.put(name, addition.entry, addition.files)
        section.ranked_scoring = ranked_scoring
        section.benchmark = BenchmarkEntry(
            versions=benchmark.versions, tasks=len(benchmark.tasks), digest=benchmark.digest
        )
        change.commit(self._models.finish(tasks_with_texts(benchmark)))

    def _copy(self, name: str) -> Addition:
        return local_copy(self._change.store, self.entries[name], self._change.scratch)

    def _require_damaged_among(self, models: Sequence[Staged]) -> None:
        """A commit compares every model with the new ones, so it must mend all that are damaged."""
        given = {staged.name: staged for staged in models}
        lacking = [
            quoted(name)
            for name, entry in sorted(self.entries.items())
            if entry.folder in self._change.damaged
            and entry.origin == "scored"
            and (name not in given or _languages_kept(entry, given[name]))
        ]
        if lacking:
            raise InputError(
                f"In {self._change.store}, a file of {' and of '.join(lacking)} is missing or cut "
                "short. To mend it, sweep the predictions again, in one command and in all the "
                "languages that they had; for a baseline, add --rescore-baselines."
            )

    def _require_extendable(self, entry: ModelEntry, staged: Staged) -> None:
        has, scoring = f"The store has {quoted(staged.name)}", entry.scoring
        if entry.origin == "imported" or entry.baseline:
            raise InputError(
                f"{has} as a baseline of the benchmark, to which nothing can be appended. Give "
                "the model another name with NAME=PATH."
            )
        # Under a new revision the stored samples are scored again, but only in these languages.
        is_revised = scoring.without_revision() == self._judge.scoring.without_revision()
        if scoring != self._judge.scoring and (_languages_kept(entry, staged) or not is_revised):
            raise InputError(
                f"{has} under another protocol or rule set ({scoring.protocol}, "
                f"{scoring.rule_set}). Append with the options that it was scored with, and in all "
                "its languages."
            )

    def _former_names(self, name: str, entry: ModelEntry, new: Collection[str]) -> list[str]:
        """The shorter names under which the store already has these same predictions.

        When a second run is added to a folder, the first one's `qwen` becomes `qwen/step-100`.
        """
        return [
            other
            for other, stored in self.entries.items()
            if name.startswith(f"{other}/")
            and other not in new
            and (stored.content_digest, stored.scoring) == (entry.content_digest, entry.scoring)
            and set(stored.languages) <= set(entry.languages)
        ]

    def _status(self, staged: Staged) -> Status | Conflict:
        entry = self.entries.get(staged.name)
        if entry is None:
            return Status.TO_DO
        if difference := self._difference(entry, staged):
            place = ", ".join(staged.model.inputs)
            conflict = Conflict(place, f"{quoted(staged.name)} {difference}", _REMEDY)
            return Status.TO_DO if staged.baseline else conflict
        is_complete = set(staged.languages) <= set(entry.languages)
        return Status.UP_TO_DATE if is_complete and self._is_fresh(entry, staged) else Status.TO_DO

    def _difference(self, entry: ModelEntry, staged: Staged) -> str | None:
        if entry.origin == "imported":
            return "as a baseline of the benchmark"
        if not entry.content_digest:
            return "from predictions that its recovered manifest does not record"
        digests = {language: staged.digest([language]) for language in staged.languages}
        if not entry.has_samples(staged.digest(), digests):
            return "with other predictions"
        if (scoring := entry.scoring).without_revision() != self._judge.scoring.without_revision():
            return f"under another protocol or rule set ({scoring.protocol}, {scoring.rule_set})"
        return None

    def _is_fresh(self, entry: ModelEntry, staged: Staged) -> bool:
        """Whether scoring it again would give the same rows."""
        # The scoring can differ here only in the protocol's revision.
        if entry.folder in self._change.damaged or entry.scoring != self._judge.scoring:
            return False
        if not entry.fingerprints:
            # Store formats 1 and 2 do not record the analyzers' limits, so any failure is retried.
            return staged.name not in self._failures
        failed_by_machine = self._failures.get(staged.name, False)
        return not failed_by_machine and all(
            entry.fingerprints.get(language) == self._judge.fingerprints[language]
            for language in staged.languages
        )

    @cached_property
    def _failures(self) -> dict[str, bool]:
        """For each model with a failed sample, whether the machine may be to blame."""
        change = self._change
        whole = [e.folder for e in self.entries.values() if e.folder not in change.damaged]
        files = {"verdicts": [table_file(folder, "verdicts") for folder in whole]}
        with connect(change.store, files) as database:
            return {row["model"]: row["by_machine"] for row in database.rows(_FAILURES)}


def _same_tested_samples(one: ModelEntry, other: ModelEntry) -> bool:
    digests = {entry.language_digests.get(TESTED_LANGUAGE) for entry in (one, other)}
    return len(digests) == 1


def _languages_kept(entry: ModelEntry, new: Staged | ModelEntry) -> list[str]:
    """The languages of a stored model that a new sweep of it leaves alone."""
    others = [language for language in entry.languages if language not in new.languages]
    return others if entry.origin == "scored" else []
