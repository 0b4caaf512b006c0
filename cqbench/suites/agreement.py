"""Solutions against model-written suites. The view `agreement_picks` makes the pick."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.digests import digest
from cqbench.core.errors import InputError, require_type
from cqbench.core.faults import quoted
from cqbench.core.locations import PathLike
from cqbench.core.terminal import counted, tell
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors
from cqbench.execution.trials import heavy_libraries
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import with_texts
from cqbench.store.store import Store, open_store
from cqbench.suites.execution import OFFICIAL_SECONDS, TEST_SECONDS, Trial, time_limit
from cqbench.suites.manifest import SuiteRun
from cqbench.suites.problems import DS1000, Problems
from cqbench.suites.rollouts import each_test, stage_suites
from cqbench.suites.solutions import stage_solutions
from cqbench.suites.staging import StagedRows, by_problem, places_in_runs
from cqbench.suites.storing import CommandOptions, Tables
from cqbench.suites.suite import Test

_TESTS_A_TRIAL = 25


def judge_agreement(
    solutions: Given,
    *,
    suites: Given,
    store: PathLike,
    problems: PathLike = DS1000,
    max_solutions: int | None = None,
    max_suites: int | None = None,
    seed: int = 0,
    timeout: float = TEST_SECONDS,
    overwrite: bool = False,
    columns: Columns = Columns(),  # noqa: B008
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Cross each model's solutions with each model's suites, and return the store open."""
    seconds = time_limit(timeout)
    options = CommandOptions.of(store, problems, overwrite, resources)
    limits = {"max_solutions": max_solutions, "max_suites": max_suites}
    if not all(limit is None or (type(limit) is int and limit > 0) for limit in limits.values()):
        raise InputError("--max-solutions and --max-suites must be whole numbers from 1.")
    require_type(int, seed=seed)
    coders = stage_solutions(solutions, options.problems, columns, options.store)
    testers = stage_suites(suites, options.problems, columns, options.store)
    wanted = []
    for coder in coders:
        for tester in testers:
            run = coder.run("agreement", "solutions", timeout=seconds, seed=seed, **limits)
            run.suite_model = tester.model.name
            run.content_digest = digest(coder.digest, tester.digest)
            run.inputs |= {
                f"suites: {name}": content for name, content in tester.model.inputs.items()
            }
            run.digests["suites"] = tester.digest
            own, valid = _on_shared_problems(coder, tester)
            chosen = _drawn(own, max_solutions, seed), _drawn(valid, max_suites, seed)
            wanted.append((run, _Cross(options.problems, *chosen, seconds)))
    with options.transaction() as transaction:
        if new := transaction.select(wanted):
            for run, cross in new:
                tell(f"{run.model} against {run.suite_model}: {cross.size}.")
            outcomes = transaction.execute(
                lambda: (trial for _, cross in new for trial in cross.trials()),
                sum(cross.runs for _, cross in new),
            )
            transaction.commit((run, cross.tables(run, outcomes)) for run, cross in new)
        return open_store(store)


def _on_shared_problems(coder: StagedRows, tester: StagedRows) -> tuple[pa.Table, pa.Table]:
    """A problem whose suites are all invalid stays: there, agreement is no better than chance."""
    solutions, suites = coder.table, tester.table
    solutions = solutions.filter(pc.is_in(solutions["instance_id"], suites["instance_id"]))
    if not len(solutions):
        raise InputError(
            f"The solutions of {quoted(coder.model.name)} and the suites of "
            f"{quoted(tester.model.name)} have no problem in common. Check the files."
        )
    is_wanted = pc.is_in(suites["instance_id"], solutions["instance_id"])
    return solutions, suites.filter(pc.and_(is_wanted, suites["parse_ok"]))


def _drawn(rows: pa.Table, limit: int | None, seed: int) -> pa.Table:
    """At most `limit` a problem. With a larger limit, these are among the ones drawn."""
    if limit is None:
        return rows
    lots = defaultdict(list)
    keys = zip(rows["instance_id"].to_pylist(), rows["sample"].to_pylist(), strict=True)
    for place, (instance_id, sample) in enumerate(keys):
        lots[instance_id].append((digest(seed, instance_id, sample), place))
    places = sorted(place for own in lots.values() for _, place in sorted(own)[:limit])
    return rows.take(pa.array(places, pa.int64()))


@dataclass(frozen=True)
class _Cross:
    problems: Problems
    solutions: pa.Table
    suites: pa.Table
    seconds: float

    @property
    def runs(self) -> int:
        """Each solution meets each test of its problem, and the problem's own."""
        return sum(len(codes) * (len(tests) + 1) for _, codes, tests in self._by_problem())

    @property
    def size(self) -> str:
        problems = counted(len(pc.unique(self.solutions["instance_id"])), "problem")
        solutions, suites = counted(len(self.solutions), "solution"), len(self.suites)
        return f"{solutions} and {counted(suites, 'valid suite')} on {problems}"

    def trials(self) -> Iterator[Trial]:
        for instance_id, codes, tests in self._by_problem():
            problem, batches = self.problems.by_id[instance_id], _batches(tests)
            for code in dict.fromkeys(codes):
                yield Trial(problem, code, OFFICIAL_SECONDS)
                yield from (Trial(problem, code, self.seconds, batch) for batch in batches)

    def tables(self, run: SuiteRun, outcomes: Iterator[Errors]) -> Tables:
        """Takes from `outcomes` one for each of `trials`."""
        correct, passes = [], []
        for _, codes, tests in self._by_problem():
            batches, verdicts = _batches(tests), {}
            for code in dict.fromkeys(codes):
                [official] = next(outcomes)
                errors = {t: e for b in batches for t, e in zip(b, next(outcomes), strict=True)}
                marks = "".join("1" if errors[test] is None else "0" for test in tests)
                verdicts[code] = official is None, marks
            correct += [verdicts[code][0] for code in codes]
            passes += [verdicts[code][1] for code in codes]
        runs = self.solutions.append_column("correct", [correct]).append_column("passes", [passes])
        order = each_test(self.suites)
        order = order.append_column("place", [places_in_runs(order["instance_id"]) + 1])
        names = {"model": run.model, "suite_model": run.suite_model}
        return {
            "agreement_runs": with_texts(runs, **names),
            "agreement_tests": with_texts(order, **names),
        }

    def _by_problem(self) -> Iterator[tuple[int, list[str], list[Test]]]:
        suites = by_problem(self.suites)
        for instance_id, solutions in by_problem(self.solutions).items():
            own = suites[instance_id]["tests"].to_pylist() if instance_id in suites else []
            tests = [Test(**test) for suite in own for test in suite]
            yield instance_id, solutions["code"].to_pylist(), tests


def _batches(tests: list[Test]) -> list[list[Test]]:
    """The distinct tests. One that imports a heavy library must not bring it to the others."""
    groups = defaultdict(list)
    for test in dict.fromkeys(tests):
        groups[frozenset(heavy_libraries(*test))].append(test)
    return [
        group[start : start + _TESTS_A_TRIAL]
        for group in groups.values()
        for start in range(0, len(group), _TESTS_A_TRIAL)
    ]
