"""One model, one sample a task, one results file."""

from collections.abc import Iterator
from contextlib import contextmanager

from cqbench.analyzers.protocols import LANGUAGES
from cqbench.core.digests import digest
from cqbench.core.locations import Location, PathLike
from cqbench.core.paths import home
from cqbench.core.scratch import Scratch
from cqbench.engine.jobs import Resources
from cqbench.inputs.sources import find_sources_of_one
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.exporting import export_results
from cqbench.scoring.judging import Judge
from cqbench.scoring.loose_results import views_over
from cqbench.scoring.method import Method
from cqbench.scoring.predictions import Columns
from cqbench.scoring.staging import stage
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
    """Write the results file, then yield the store's views over it."""
    sources = find_sources_of_one(predictions)
    checkpoints = Location.of(home() / "unfinished" / digest(output.path)[:20])
    with Scratch() as scratch:
        staged = stage(sources, benchmark, LANGUAGES, columns, scratch, one_each=True)
        additions = Judge(benchmark, method).score(staged.values(), resources, checkpoints, scratch)
        [addition] = additions.values()
        export_results(addition.folder, benchmark.tasks, output)
        checkpoints.delete()
        with views_over(additions) as database:
            yield database
