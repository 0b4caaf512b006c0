"""What each command of `suites` does in its transaction: skip what is stored, run, and commit."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import pyarrow as pa

from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.locations import Location, PathLike
from cqbench.core.terminal import counted, tell
from cqbench.engine.jobs import Resources
from cqbench.store import catalog
from cqbench.store.manifest import Manifest
from cqbench.store.store import connect
from cqbench.store.transaction import Conflict, Status, Transaction, check_store, transaction
from cqbench.suites.execution import Errors, Trial, execute
from cqbench.suites.manifest import SuiteRun, Suites, SuitesSection
from cqbench.suites.problems import Problems
from cqbench.suites.statistics import resample_problems
from cqbench.suites.trials import may_depend_on_machine
from cqbench.toolchain.suite_pins import PINS_DIGEST, VERSIONS

_LONGEST_SECONDS = 86_400

Tables = Mapping[str, pa.Table]
Work = TypeVar("Work")


def time_limit(seconds: float) -> float:
    if type(seconds) not in (int, float) or not 0 < seconds <= _LONGEST_SECONDS:
        raise InputError(f"--timeout is {seconds!r}. Give seconds, above 0 and up to a day.")
    return float(seconds)


@dataclass(frozen=True)
class Destination:
    """A command's store and options, checked before its input is read."""

    store: Location
    problems: Problems
    overwrite: bool
    resources: Resources

    @staticmethod
    def of(
        store: PathLike, problems: PathLike, overwrite: bool, resources: Resources
    ) -> "Destination":
        require_type(bool, overwrite=overwrite)
        require_type(Resources, resources=resources)
        destination = Destination(Location.of(store), Problems.find(problems), overwrite, resources)
        destination.held(check_store(destination.store))
        return destination

    def held(self, manifest: Manifest) -> Suites | None:
        """Refuses a store that holds results for other problems."""
        held = manifest.section(SuitesSection).suites
        if held and held.digest != self.problems.digest:
            raise InputError(
                f"{self.store} holds results for other problems ({held.problems:,}) than those of "
                f"{self.problems.file}. Give each set of problems a --store of its own."
            )
        return held

    @contextmanager
    def recording(self) -> Iterator["Recording"]:
        with transaction(self.store) as change:
            yield Recording(self, change)


class Recording:
    def __init__(self, destination: Destination, change: Transaction) -> None:
        self.change = change
        self._destination = destination
        self._held = destination.held(change.manifest)
        self._runs = {run.identity: run for run in self._held.runs} if self._held else {}
        self._unsettled = 0  # among the outcomes taken since the last result was saved

    def select(self, wanted: Sequence[tuple[SuiteRun, Work]]) -> list[tuple[SuiteRun, Work]]:
        """The runs to do, each with whatever its command needs for it."""
        overwrite = self._destination.overwrite
        return self.change.choose(
            wanted, lambda pair: self._status(pair[0]), overwrite=overwrite, noun="result"
        )

    def execute(self, trials: Callable[[], Iterator[Trial]], total: int) -> Iterator[Errors]:
        problems, resources = self._destination.problems, self._destination.resources
        change = self.change
        return self._counted(
            execute(problems, trials, total, resources, change.checkpoints, change.scratch)
        )

    def commit(self, results: Iterable[tuple[SuiteRun, Tables]]) -> None:
        """A run replaces the one of its job and models, and those that it makes stale."""
        change, problems = self.change, self._destination.problems
        for run, tables in results:
            for stale in self._made_stale_by(run):
                if stale.identity != run.identity:
                    tell(f"Removing the {_described(stale)}, which came from other rows.")
                change.drop(self._runs.pop(stale.identity).folder)
            if earlier := self._runs.get(run.identity):
                change.drop(earlier.folder)
            own = {name: catalog.conformed(name, rows) for name, rows in tables.items()}
            with connect(change.store, {}, problems=problems.table, **own) as database:
                run.folder = change.add(own | {"suite_intervals": resample_problems(database)})
            if run.origin == "scored":
                run.tools, run.pins_digest = VERSIONS, PINS_DIGEST
            run.unsettled, self._unsettled = self._unsettled, 0
            if run.unsettled:
                tell(
                    f"{run.model}: {counted(run.unsettled, 'run')} failed for what may be a fault "
                    "of the machine. The same command tries them again."
                )
            self._runs[run.identity] = run
        suites = Suites(
            problems=len(problems.by_id),
            digest=problems.digest,
            folder=self._held.folder if self._held else change.add({"problems": problems.table}),
            runs=[self._runs[identity] for identity in sorted(self._runs)],
        )
        change.commit(SuitesSection(suites=suites))

    def _counted(self, outcomes: Iterator[Errors]) -> Iterator[Errors]:
        for errors in outcomes:
            self._unsettled += sum(may_depend_on_machine(error) for error in errors)
            yield errors

    def _status(self, run: SuiteRun) -> Status | Conflict:
        place, earlier = ", ".join(run.inputs), self._runs.get(run.identity)
        if earlier and (difference := _difference(earlier, run)):
            return Conflict(place, f"the {_described(earlier)} {difference}")
        if stale := self._made_stale_by(run):
            return Conflict(place, f"the {_described(stale[0])} for other rows")
        is_fresh = earlier and _has_these_pins(earlier) and not earlier.unsettled
        return Status.UP_TO_DATE if is_fresh else Status.TO_DO

    def _made_stale_by(self, run: SuiteRun) -> list[SuiteRun]:
        """The stored agreement that came from other solutions or suites of this run's models."""
        rows, earlier = _rows_by_owner(run), self._runs.get(run.identity)
        # An entry of format 2 has no digests of its rows, so it goes by the result beside it.
        changed = bool(earlier and earlier.content_digest != run.content_digest)
        return [
            other
            for other in self._runs.values()
            if other.job == "agreement"
            and any(
                owner in rows and (rows[owner] != own if own and rows[owner] else changed)
                for owner, own in _rows_by_owner(other).items()
            )
        ]


def _rows_by_owner(run: SuiteRun) -> dict[tuple[str, str], str | None]:
    """The digest of the solutions and of the suites that a run read, by role and model."""
    owners = {"suites": run.model} if run.job == "faithfulness" else {"solutions": run.model}
    if run.suite_model:
        owners["suites"] = run.suite_model
    return {(role, model): run.digests.get(role) for role, model in owners.items()}


def _has_these_pins(run: SuiteRun) -> bool:
    """Pins that an entry does not record count as the same."""
    return run.tools in ({}, VERSIONS) and run.pins_digest in (None, PINS_DIGEST)


def _described(run: SuiteRun) -> str:
    against = f" against {quoted(run.suite_model)}" if run.suite_model else ""
    return f"{run.job} of {quoted(run.model)}{against}"


def _difference(earlier: SuiteRun, run: SuiteRun) -> str | None:
    if earlier.origin != run.origin:
        return "from published verdicts" if earlier.origin == "imported" else "from its own run"
    if earlier.content_digest != run.content_digest:
        return "for other rows"
    return f"with other options ({earlier.options})" if earlier.settings != run.settings else None
