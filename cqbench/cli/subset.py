import click

from cqbench.cli import benchmark_options, options


@click.command("subset")
@options.benchmark
@click.option(
    "--size", type=click.IntRange(min=1), metavar="N", required=True, help="How many tasks."
)
@benchmark_options.seed
@benchmark_options.output
@options.overwrite
def command(benchmark: str, size: int, seed: int, output: str, overwrite: bool) -> None:
    """Draw a smaller benchmark from a larger one.

    Each language and each stratum keeps its share of the tasks.
    """
    from cqbench.benchmarks.subset import subset
    from cqbench.core.terminal import counted, tell
    from cqbench.scoring.benchmark import Benchmark

    subset(Benchmark.find(benchmark), output, size, seed, overwrite=overwrite)
    tell(f"Wrote {counted(size, 'task')}. Use the sample with --benchmark {output}.")
