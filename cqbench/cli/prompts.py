from typing import Any

import click

from cqbench.cli import asking, options


@click.command("prompts")
@options.benchmark
@asking.languages
@asking.sampling
@asking.batch(*asking.TRAINERS)
def command(benchmark: str, languages: tuple[str, ...], **settings: Any) -> None:
    """Write the tasks as a batch of requests to a model, or as a trainer's data set.

    `sweep` reads the batch's results as they are. Of the options for sampling, a data set takes
    only --system.
    """
    from cqbench.benchmarks.prompts import benchmark_prompts
    from cqbench.scoring.benchmark import Benchmark

    prompts = benchmark_prompts(Benchmark.find(benchmark), languages)
    if (trainer := settings["runner"]) in asking.TRAINERS:
        from cqbench.rewards.datasets import write_dataset

        output, system = settings["output"], settings["sampling"].system
        write_dataset(prompts, benchmark, trainer, output, system, overwrite=settings["overwrite"])
    else:
        flags = " --language ".join([f"--benchmark {benchmark}", *languages])
        asking.write_batch(prompts, "sweep", flags, **settings)
