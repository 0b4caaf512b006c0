"""`cqbench evaluate`: one model, one sample a task, one results file."""

from collections.abc import Iterator
from contextlib import contextmanager

from cqbench.core.locations import Location, PathLike
from cqbench.core.scratch import Scratch
from cqbench.engine.cache import Checkpoints
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import find_sources_of_one
from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.exporting import export_results
from cqbench.scoring.judging import Judge
from cqbench.scoring.loose_results import views_over
from cqbench.scoring.method import Method
from cqbench.scoring.staging import stage
from cqbench.scoring.testing import Tester, require_runnable
from cqbench.store.database import Database


@contextmanager
def evaluate(
    benchmark: Benchmark,
    predictions: PathLike,
    output: Location,
    method: Method,
    columns: Columns,
    resources: Resources,
) -> Iterator[Database]:
    """Write the results file, then yield the views `rates` and `filler` over it."""
    sources = find_sources_of_one(predictions, columns, benchmark.places)
    with Scratch() as scratch:
        checkpoints = Checkpoints.in_home(output.path, scratch)
        staged = stage(sources, benchmark, LANGUAGES, columns, scratch / "staged", one_each=True)
        if method.run_tests:
            require_runnable(benchmark, resources)
        with Judge(benchmark, method) as judge:
            additions = judge.score(staged, resources, checkpoints, scratch)
        if method.run_tests:
            additions = Tester(benchmark, resources, checkpoints, scratch).test(additions)
        [addition] = additions.values()
        export_results(addition.folder, benchmark.tasks, output)
        checkpoints.release()
        with views_over(additions, "rates", "filler") as database:
            yield database
