from typing import TYPE_CHECKING

import click

from cqbench.cli import options

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources
    from cqbench.inputs.answers import Columns
    from cqbench.scoring.method import Method


@click.command("evaluate")
@options.tasks
@click.option(
    "--references", metavar="FILE", required=True, help="The benchmark's references.jsonl."
)
@options.predictions
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    help="The results file to write: JSON Lines, or Parquet if it ends in `.parquet`.",
)
@options.overwrite
@options.method
@options.columns
@options.resources
def command(
    tasks: str,
    references: str,
    predictions: str,
    output: str,
    overwrite: bool,
    method: "Method",
    columns: "Columns",
    resources: "Resources",
) -> None:
    """Score one model's predictions into a results file."""
    from cqbench.core.locations import Location
    from cqbench.core.ownership import output_file
    from cqbench.core.terminal import tell
    from cqbench.scoring.benchmark import Benchmark
    from cqbench.scoring.evaluate import evaluate
    from cqbench.scoring.report.console import print_rates

    benchmark = Benchmark(Location.of(tasks), Location.of(references))
    inputs = [Location.of(predictions), *benchmark.inputs(method.rules, method.mappings)]
    file = output_file(output, overwrite=overwrite, inputs=inputs, takes_parquet=True)
    with evaluate(benchmark, predictions, file, method, columns, resources) as database:
        print_rates(database)
    tell(f"Wrote {file}.")
