"""What every command does with the store: skip what it has, run the rest, and commit."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location, PathLike
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Cache
from cqbench.engine.jobs import Resources
from cqbench.store import writer
from cqbench.store.manifest import SuiteRun
from cqbench.store.suite_writer import Tables, commit_runs
from cqbench.suites.execution import Errors, Trial, execute
from cqbench.suites.problems import Problems
from cqbench.toolchain.suite_pins import VERSIONS

_LONGEST_SECONDS = 86_400

Work = TypeVar("Work")


def time_limit(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise InputError(f"--timeout is {seconds}. Give seconds, above 0 and up to a day.")
    return float(seconds)


@dataclass(frozen=True)
class Destination:
    store: Location
    problems: Problems

    @staticmethod
    def of(store: PathLike, problems: PathLike) -> "Destination":
        destination = Destination(Location.of(store), Problems.find(problems))
        destination.held_runs()
        return destination

    def held_runs(self) -> list[SuiteRun]:
        """Refuses a store that these problems' results cannot go into."""
        manifest = writer.check_store(self.store, None)
        held = manifest.suites if manifest else None
        if held and held.digest != self.problems.digest:
            raise InputError(
                f"{self.store} holds results for other problems ({held.problems:,}) than those of "
                f"{self.problems.file}. Give each set of problems a --store of its own."
            )
        return held.runs if held else []

    @contextmanager
    def recording(self) -> Iterator["Recording"]:
        with writer.writing(self.store), Scratch() as scratch:
            yield Recording(self, scratch)


class Recording:
    def __init__(self, destination: Destination, scratch: Path) -> None:
        self.destination = destination
        self._scratch = scratch
        self._checkpoints = Cache(writer.suite_checkpoints(destination.store))
        self._keys: list[str] = []

    def not_held(
        self, wanted: Sequence[tuple[SuiteRun, Work]], *, overwrite: bool
    ) -> list[tuple[SuiteRun, Work]]:
        """Refuses to lose what the store holds under one of these names."""
        held = {run.identity: run for run in self.destination.held_runs()}
        faults, new = Faults(), []
        for run, work in wanted:
            earlier = held.get(run.identity)
            if earlier is None or overwrite:
                tools = VERSIONS if run.origin == "scored" else {}
                new.append((run.model_copy(update={"tools": tools}), work))
            elif conflict := _conflict(earlier, run):
                faults.add(
                    ", ".join(run.inputs),
                    f"the store has the {run.job} of {quoted(run.model)} {conflict}",
                    "Add --overwrite to replace it, or give the model another name with NAME=PATH.",
                )
        faults.check()
        if kept := len(wanted) - len(new):
            tell(f"Already in the store: {counted(kept, 'result')}.")
        return new

    def execute(
        self, trials: Callable[[], Iterator[Trial]], total: int, resources: Resources
    ) -> Iterator[Errors]:
        problems, folder = self.destination.problems, self._checkpoints.folder
        self._keys, outcomes = execute(problems, trials, total, resources, folder, self._scratch)
        return outcomes

    def commit(self, results: Iterable[tuple[SuiteRun, Tables]]) -> None:
        store, problems = self.destination.store, self.destination.problems
        commit_runs(store, problems.table, problems.digest, results)
        self._checkpoints.release(set(self._keys))


def _conflict(earlier: SuiteRun, run: SuiteRun) -> str | None:
    if earlier.origin != run.origin:
        return "from published verdicts" if earlier.origin == "imported" else "from its own run"
    if earlier.content_digest != run.content_digest:
        return "for other rows"
    if earlier.settings != run.settings:
        return f"with other options ({earlier.options})"
    return "with other libraries" if earlier.tools not in ({}, VERSIONS) else None
