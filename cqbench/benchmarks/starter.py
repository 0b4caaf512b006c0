"""Regenerates the starter's references and results. `make starter` runs it."""

import sys

from cqbench.benchmarks.references import UNMEASURED, reference_row
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.engine.jobs import Resources
from cqbench.inputs.answers import Columns
from cqbench.inputs.records import json_line
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.evaluate import evaluate
from cqbench.scoring.method import Method
from cqbench.scoring.tasks import read_tasks


def regenerate(folder: Location) -> None:
    tasks, references = folder / "tasks.jsonl", folder / "references.jsonl"
    with Scratch() as scratch:
        blank = Location.of(scratch / "references.jsonl")
        blank.write_bytes(
            b"".join(
                json_line({"task_id": task_id, **UNMEASURED})
                for task_id in read_tasks(tasks, Faults())
            )
        )
        solutions, output = (
            folder / "baselines/reference.jsonl",
            Location.of(scratch / "results.jsonl"),
        )
        with evaluate(
            Benchmark(tasks, blank),
            solutions.path,
            output,
            Method(structural_only=True),
            Columns(),
            Resources(),
        ) as database:
            verdicts = database.rows("FROM gates ORDER BY position")
    references.write_bytes(b"".join(json_line(reference_row(verdict)) for verdict in verdicts))

    benchmark = Benchmark(tasks, references)
    for name, code in benchmark.files_in("baselines").items():
        with evaluate(
            benchmark, code.path, folder / f"results/{name}.jsonl", Method(), Columns(), Resources()
        ):
            pass


if __name__ == "__main__":
    regenerate(Location.of(sys.argv[1]))
