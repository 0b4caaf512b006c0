from typing import Any

import click

from cqbench.cli import asking, options


@click.command("prompts")
@options.benchmark
@asking.languages
@asking.sampling
@asking.batch
def command(benchmark: str, languages: tuple[str, ...], **settings: Any) -> None:
    """Write the tasks as a batch of requests to a model.

    `sweep` reads the batch's results as they are.
    """
    from cqbench.benchmarks.prompts import benchmark_prompts
    from cqbench.scoring.benchmark import Benchmark

    prompts = benchmark_prompts(Benchmark.find(benchmark), languages)
    flags = " --language ".join([f"--benchmark {benchmark}", *languages])
    asking.write_batch(prompts, "sweep", flags, **settings)
