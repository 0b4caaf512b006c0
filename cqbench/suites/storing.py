"""The steps that the commands of `suites` share: skip what is stored, run the rest, and commit.

`correctness`, `faithfulness`, `agreement` and `importing` call it. Each stored result is described
by a `SuiteRun`, its entry in the manifest.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from cqbench.core.errors import InputError, require_type
from cqbench.core.locations import Location, PathLike
from cqbench.core.terminal import counted, tell
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors
from cqbench.execution.trials import may_depend_on_machine
from cqbench.store import catalog
from cqbench.store.manifest import Manifest
from cqbench.store.recovery import problems_digest
from cqbench.store.store import connect
from cqbench.store.transaction import Conflict, Status, Transaction, check_store, transaction
from cqbench.suites.execution import Trial, execute
from cqbench.suites.manifest import SuiteRun, Suites, SuitesSection
from cqbench.suites.problems import Problems
from cqbench.suites.statistics import resample_problems
from cqbench.toolchain.suite_pins import PINS_DIGEST, VERSIONS

Tables = Mapping[str, pa.Table]
Payload = TypeVar("Payload")


@dataclass(frozen=True)
class CommandOptions:
    """A command's store and options, checked before its input is read."""

    store: Location
    problems: Problems
    overwrite: bool
    resources: Resources

    @staticmethod
    def of(
        store: PathLike, problems: PathLike, overwrite: bool, resources: Resources
    ) -> "CommandOptions":
        require_type(bool, overwrite=overwrite)
        require_type(Resources, resources=resources)
        options = CommandOptions(Location.of(store), Problems.find(problems), overwrite, resources)
        options.stored_suites(check_store(options.store))
        return options

    def stored_suites(self, manifest: Manifest) -> Suites | None:
        """The manifest's suite results. Refuses a store with results for other problems."""
        stored = manifest.section(SuitesSection).suites
        # A recovered manifest has the digest of the problems' table, since it lacks their code.
        if stored and stored.digest not in (
            self.problems.digest,
            problems_digest(self.problems.table),
        ):
            raise InputError(
                f"{self.store} holds results for other problems ({stored.problems:,}) than those "
                f"of {self.problems.file}. Give each set of problems a --store of its own."
            )
        return stored

    @contextmanager
    def transaction(self) -> Iterator["SuitesTransaction"]:
        with transaction(self.store) as change:
            yield SuitesTransaction(self, change)


class SuitesTransaction:
    """A store transaction for one command: call `select`, then `execute`, then `commit`."""

    def __init__(self, options: CommandOptions, change: Transaction) -> None:
        self.change = change
        self._options = options
        self._stored = options.stored_suites(change.manifest)
        self._runs = {run.identity: run for run in self._stored.runs} if self._stored else {}
        self._machine_failures = 0  # counted for the result that `commit` saves next

    def select(self, wanted: Sequence[tuple[SuiteRun, Payload]]) -> list[tuple[SuiteRun, Payload]]:
        """The results that need computing, each with its command's payload. Refuses conflicts."""
        overwrite = self._options.overwrite
        return self.change.choose(
            wanted, lambda pair: self._status(pair[0]), overwrite=overwrite, noun="result"
        )

    def execute(self, trials: Callable[[], Iterator[Trial]], total: int) -> Iterator[Errors]:
        problems, resources = self._options.problems, self._options.resources
        change = self.change
        return self._count_machine_failures(
            execute(problems, trials, total, resources, change.checkpoints, change.scratch)
        )

    def commit(self, results: Iterable[tuple[SuiteRun, Tables]]) -> None:
        """Save each result, replacing any of the same job and models, and any that it makes stale.

        If `results` reads the outcomes of `execute`, it must do so lazily, one result at a time:
        the machine failures seen since the previous result are recorded against the next.
        """
        change, problems = self.change, self._options.problems
        for run, tables in results:
            for stale in self._made_stale_by(run):
                if stale.identity != run.identity:
                    tell(f"Removing the {stale.described}, whose inputs were replaced.")
                change.drop(self._runs.pop(stale.identity).folder)
            if earlier := self._runs.get(run.identity):
                change.drop(earlier.folder)
            conformed = {name: catalog.conformed(name, rows) for name, rows in tables.items()}
            with connect(change.store, {}, problems=problems.table, **conformed) as database:
                intervals = resample_problems(database)
                run.folder = change.add(conformed | {"suite_intervals": intervals})
            if run.origin == "scored":
                run.tools, run.pins_digest = VERSIONS, PINS_DIGEST
            run.unsettled, self._machine_failures = self._machine_failures, 0
            if run.unsettled:
                tell(
                    f"{run.model}: {counted(run.unsettled, 'run')} failed for what may be a fault "
                    "of the machine. The same command tries them again."
                )
            self._runs[run.identity] = run
        if self._stored:  # its prompts may be missing, or reworded since
            change.drop(self._stored.folder)
        suites = Suites(
            problems=len(problems.by_id),
            digest=problems.digest,
            folder=change.add({"problems": problems.table}),
            runs=[self._runs[identity] for identity in sorted(self._runs)],
        )
        change.commit(SuitesSection(suites=suites))

    def _count_machine_failures(self, outcomes: Iterator[Errors]) -> Iterator[Errors]:
        for errors in outcomes:
            self._machine_failures += sum(may_depend_on_machine(error) for error in errors)
            yield errors

    def _status(self, run: SuiteRun) -> Status | Conflict:
        place, earlier = ", ".join(run.inputs), self._runs.get(run.identity)
        if earlier and (difference := earlier.difference(run)):
            return Conflict(place, f"the {earlier.described} {difference}")
        if stale := self._made_stale_by(run):
            return Conflict(place, f"the {stale[0].described} from different samples")
        if earlier and self._stored and {earlier.folder, self._stored.folder} & self.change.damaged:
            return Status.TO_DO
        is_fresh = earlier and _has_these_pins(earlier) and not earlier.unsettled
        return Status.UP_TO_DATE if is_fresh else Status.TO_DO

    def _made_stale_by(self, run: SuiteRun) -> list[SuiteRun]:
        """The stored agreement that came from other solutions or suites of this run's models."""
        new_digests, earlier = run.input_digests, self._runs.get(run.identity)

        def has_changed(key: tuple[str, str], old_digest: str | None) -> bool:
            if old_digest and new_digests[key]:
                return new_digests[key] != old_digest
            # Without both digests, as in store format 2, compare with the result being replaced.
            return bool(earlier and earlier.content_digest != run.content_digest)

        return [
            other
            for other in self._runs.values()
            if other.job == "agreement"
            and any(
                key in new_digests and has_changed(key, old_digest)
                for key, old_digest in other.input_digests.items()
            )
        ]


def _has_these_pins(run: SuiteRun) -> bool:
    """Pins that an entry does not record count as the same."""
    return run.tools in ({}, VERSIONS) and run.pins_digest in (None, PINS_DIGEST)
