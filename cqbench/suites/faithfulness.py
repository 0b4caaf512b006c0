"""Each test against the problem's reference solution."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cqbench.engine.jobs import Resources
from cqbench.locations import Location, PathLike, output_file
from cqbench.store.manifest import SuiteRun
from cqbench.store.store import Store, open_store
from cqbench.store.suite_writer import Tables
from cqbench.suites import layout
from cqbench.suites.execution import TEST_SECONDS, Errors, Trial
from cqbench.suites.problems import DS1000
from cqbench.suites.recording import Destination, time_limit
from cqbench.suites.rollouts import each_test, stage_suites
from cqbench.suites.rows import Author, Given
from cqbench.suites.staging import Staged, named
from cqbench.suites.suite import Test

_VERDICTS = """
SELECT $dataset AS dataset, instance_id, library, perturbation_type, sample, $model AS model,
    $temp::VARCHAR AS temp, test_idx, ref_pass, error
FROM faithfulness JOIN problems USING (instance_id)
WHERE faithfulness.model = $name
ORDER BY instance_id, sample, test_idx
"""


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
        # The store's own copies follow the store. Anywhere else they may be the published ones.
        may_replace = overwrite or root.path == destination.store.path
        files = {model.author: layout.verdicts_file(root, model.author) for model in models}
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
            _export(opened, author, file)
    return opened


def _tables(run: SuiteRun, model: Staged, outcomes: Iterator[Errors]) -> Tables:
    tests = each_test(model.table)
    errors = pa.array([error for [error] in islice(outcomes, len(tests))], pa.string())
    tests = tests.append_column("error", errors).append_column("ref_pass", pc.is_null(errors))
    return {
        "rollouts": named(model.table, model=run.model),
        "faithfulness": named(tests, model=run.model),
    }


def _export(store: Store, author: Author, file: Location) -> None:
    values = {"dataset": DS1000, "name": author.name, **layout.author_columns(author)}
    with file.create() as stream:
        rows = store.sql(_VERDICTS, values).cast(layout.VERDICT_COLUMNS)
        pq.write_table(rows, stream, compression="zstd")
