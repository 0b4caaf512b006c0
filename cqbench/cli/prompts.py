from typing import Any

import click

from cqbench.cli import options
from cqbench.languages.registry import LANGUAGES


@click.command("prompts")
@options.benchmark
@click.option(
    "--format",
    "runner",
    type=click.Choice(["openai", "vllm", "anthropic"]),
    default="openai",
    show_default=True,
    help="The batch runner that will read the file.",
)
@click.option("--model", metavar="NAME", required=True, help="The model, as the runner names it.")
@click.option("--output", metavar="FILE", required=True, help="The request file to write.")
@click.option(
    "--samples",
    "-n",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    show_default=True,
    help="Requests for each task.",
)
@click.option(
    "--max-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    default=4096,
    show_default=True,
    help="The longest reply, reasoning included.",
)
@click.option(
    "--max-batch-tokens",
    type=click.IntRange(min=1),
    metavar="N",
    help="Split into files of at most N input tokens, by a high estimate, to fit an account's "
    "limit of queued tokens.",
)
@click.option(
    "--temperature",
    type=click.FloatRange(0, 2),
    metavar="T",
    help="The sampling temperature; not for `anthropic`.  [default: the model's own]",
)
@click.option("--system", metavar="TEXT", help="A system prompt.")
@click.option(
    "--language",
    "languages",
    type=click.Choice(LANGUAGES),
    multiple=True,
    help="Only tasks in this language; may be repeated.",
)
@options.overwrite
def command(
    benchmark: str, output: str, languages: tuple[str, ...], overwrite: bool, **settings: Any
) -> None:
    """Write the tasks as a batch of requests to a model.

    `sweep` reads the batch's results as they are.
    """
    from cqbench.benchmarks.prompts import Batch, write_requests
    from cqbench.core.terminal import counted, tell
    from cqbench.scoring.benchmark import Benchmark

    tasks, batch = Benchmark.find(benchmark), Batch(**settings)
    files = write_requests(tasks, batch, languages, output, overwrite=overwrite)
    for file, count in files.items():
        tell(f"Wrote {counted(count, 'request')} to {file}.")
    if batch.max_batch_tokens and len(files) > 1:
        tell("Send each part only when the one before it has finished.")
    results = "NAME=FOLDER_OF_RESULTS" if len(files) > 1 else "RESULTS.jsonl"
    only = "".join(f" --language {language}" for language in languages)
    tell(
        f"Run the batch, then: cqbench sweep {results} --benchmark {benchmark}{only} --store STORE"
    )
