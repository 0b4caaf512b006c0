"""Solutions against the problems' own tests."""

from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.locations import PathLike
from cqbench.engine.jobs import Resources
from cqbench.execution.plan import Errors
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Given
from cqbench.inputs.staging import with_texts
from cqbench.store.store import Store, open_store
from cqbench.suites.execution import OFFICIAL_SECONDS, Trial, time_limit
from cqbench.suites.manifest import SuiteRun
from cqbench.suites.problems import DS1000
from cqbench.suites.solutions import stage_solutions
from cqbench.suites.staging import StagedRows
from cqbench.suites.storing import CommandOptions, Tables


def judge_correctness(
    solutions: Given,
    *,
    store: PathLike,
    problems: PathLike = DS1000,
    timeout: float = OFFICIAL_SECONDS,
    overwrite: bool = False,
    columns: Columns = Columns(),  # noqa: B008
    resources: Resources = Resources(),  # noqa: B008
) -> Store:
    """Run the solutions of the models that the store does not have yet, and return it open."""
    seconds = time_limit(timeout)
    options = CommandOptions.of(store, problems, overwrite, resources)
    wanted = [
        (model.run("correctness", "solutions", timeout=seconds), model)
        for model in stage_solutions(solutions, options.problems, columns, options.store)
    ]
    with options.transaction() as transaction:
        new = transaction.select(wanted)

        def trials() -> Iterator[Trial]:
            for _, model in new:
                for row in model.rows():
                    problem = options.problems.by_id[row["instance_id"]]
                    yield Trial(problem, row["code"], seconds)

        if new:
            outcomes = transaction.execute(trials, sum(len(each.table) for _, each in new))
            transaction.commit((run, _tables(run, model, outcomes)) for run, model in new)
        return open_store(store)


def _tables(run: SuiteRun, model: StagedRows, outcomes: Iterator[Errors]) -> Tables:
    errors = pa.array([error for [error] in islice(outcomes, len(model.table))], pa.string())
    rows = model.table.append_column("error", errors).append_column("passed", pc.is_null(errors))
    return {"correctness": with_texts(rows, model=run.model)}
