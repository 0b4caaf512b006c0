"""Each test against the problem's reference solution."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.locations import Location, PathLike
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import with_texts
from cqbench.store.store import Store, open_store
from cqbench.suites import layout
from cqbench.suites.execution import TEST_SECONDS, Trial, time_limit
from cqbench.suites.exporting import copies_in_store, export_verdicts, is_current
from cqbench.suites.manifest import SuiteRun
from cqbench.suites.problems import DS1000
from cqbench.suites.rollouts import each_test, stage_suites
from cqbench.suites.staging import StagedRows
from cqbench.suites.storing import CommandOptions, Tables
from cqbench.suites.suite import Test


def judge_faithfulness(
    rollouts: Given,
    *,
    store: PathLike,
    problems: PathLike = DS1000,
    output_dir: PathLike | None = None,
    timeout: float = TEST_SECONDS,
    overwrite: bool = False,
    columns: Columns = Columns(),  # noqa: B008
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Run the tests of the models that the store does not have yet, and return it open.

    The verdicts are also written in the data set's layout, below `output_dir` or the store.
    """
    seconds = time_limit(timeout)
    options = CommandOptions.of(store, problems, overwrite, resources)
    models = stage_suites(rollouts, options.problems, columns, options.store)
    wanted = [(model.run("faithfulness", "suites", timeout=seconds), model) for model in models]
    root = Location.of(output_dir or store)
    root.require_no_file("--output-dir")
    output = layout.DataSetFolder(root, layout.VERDICTS)
    in_store = root.target.path == options.store.target.path
    with options.transaction() as transaction:
        change, new = transaction.change, transaction.select(wanted)
        renewed = [staged.model.parts for _, staged in new]
        copied = copies_in_store(change, renewed)
        authors = (staged.model.parts for staged in models)
        exported = [
            each for each in authors if each in renewed or not is_current(change, each, output)
        ]
        output.check(exported, [], overwrite=overwrite or in_store)

        def trials() -> Iterator[Trial]:
            for _, model in new:
                for row in model.rows():
                    problem = options.problems.by_id[row["instance_id"]]
                    for test in row["tests"]:
                        yield Trial(problem, problem.reference_code, seconds, [Test(**test)])

        if new:
            total = sum(pc.sum(model.table["n_tests"]).as_py() for _, model in new)
            outcomes = transaction.execute(trials, total)
            transaction.commit((run, _tables(run, model, outcomes)) for run, model in new)
        for author in exported:
            export_verdicts(change, author, output)
        for author in () if in_store else copied:
            export_verdicts(change, author, layout.DataSetFolder(change.store, layout.VERDICTS))
        return open_store(store)


def _tables(run: SuiteRun, model: StagedRows, outcomes: Iterator[Errors]) -> Tables:
    tests = each_test(model.table)
    errors = pa.array([error for [error] in islice(outcomes, len(tests))], pa.string())
    tests = tests.append_column("error", errors).append_column("ref_pass", pc.is_null(errors))
    return {
        "rollouts": with_texts(model.table, model=run.model),
        "faithfulness": with_texts(tests, model=run.model),
    }
