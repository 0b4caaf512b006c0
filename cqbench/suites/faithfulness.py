"""Each test against the problem's reference solution."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.locations import Location, PathLike, output_file
from cqbench.engine.jobs import Resources
from cqbench.inputs.sources import Given
from cqbench.store.manifest import SuiteRun
from cqbench.store.store import Store, open_store
from cqbench.store.suite_writer import Tables
from cqbench.suites import layout
from cqbench.suites.execution import TEST_SECONDS, Errors, Trial
from cqbench.suites.exporting import export_verdicts, refresh_copies
from cqbench.suites.problems import DS1000
from cqbench.suites.recording import Destination, time_limit
from cqbench.suites.rollouts import each_test, stage_suites
from cqbench.suites.staging import Staged, named
from cqbench.suites.suite import Test


def judge_faithfulness(
    rollouts: Given,
    *,
    store: PathLike,
    problems: PathLike = DS1000,
    output_dir: PathLike | None = None,
    timeout: float = TEST_SECONDS,
    overwrite: bool = False,
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Run the tests of the models that the store does not have yet, and return it open.

    The verdicts are also written in the data set's layout, below `output_dir` or the store.
    """
    seconds, destination = time_limit(timeout), Destination.of(store, problems)
    models = stage_suites(rollouts, destination.problems)
    wanted = [(model.run("faithfulness", timeout=seconds), model) for model in models]
    root = Location.of(output_dir or store)
    with destination.recording() as recording:
        new = recording.not_held(wanted, overwrite=overwrite)
        renewed = {model.author for _, model in new}
        files = {model.author: layout.verdicts_file(root, model.author) for model in models}
        files = {
            author: file for author, file in files.items() if author in renewed or not file.exists()
        }
        # The store's own copies follow the store. Anywhere else they may be the published ones.
        may_replace = overwrite or root.path == destination.store.path
        for file in files.values():
            output_file(str(file), overwrite=may_replace, inputs=[])

        def trials() -> Iterator[Trial]:
            for _, model in new:
                for row in model.rows():
                    problem = destination.problems.by_id[row["instance_id"]]
                    for test in row["tests"]:
                        yield Trial(problem, problem.reference_code, seconds, [Test(**test)])

        if new:
            total = sum(pc.sum(model.table["n_tests"]).as_py() for _, model in new)
            outcomes = recording.execute(trials, total, resources)
            recording.commit((run, _tables(run, model, outcomes)) for run, model in new)
        opened = open_store(store)
        for author, file in files.items():
            export_verdicts(opened, author, file)
        refresh_copies(opened, renewed if root.path != destination.store.path else ())
    return opened


def _tables(run: SuiteRun, model: Staged, outcomes: Iterator[Errors]) -> Tables:
    tests = each_test(model.table)
    errors = pa.array([error for [error] in islice(outcomes, len(tests))], pa.string())
    tests = tests.append_column("error", errors).append_column("ref_pass", pc.is_null(errors))
    return {
        "rollouts": named(model.table, model=run.model),
        "faithfulness": named(tests, model=run.model),
    }
