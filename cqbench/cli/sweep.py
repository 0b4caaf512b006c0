from typing import Any

import click

from cqbench.cli import options
from cqbench.languages.registry import LANGUAGES


@click.command("sweep")
@click.argument("predictions", nargs=-1)
@click.option(
    "--benchmark",
    metavar="FOLDER",
    help="A benchmark's folder, an official checkout, `starter`, or `cqbench-v1` once fetched. "
    "Without one, the rows give their own tasks and languages.",
)
@options.store
@click.option(
    "--language",
    "languages",
    type=click.Choice(LANGUAGES),
    multiple=True,
    help="Only this language, which is also that of rows that give none; may be repeated. A "
    "stored model keeps its other languages.",
)
@click.option(
    "--rescore-baselines",
    is_flag=True,
    help="Score the code in the benchmark's `baselines/`, in place of its stored `results/`.",
)
@options.overwrite_models
@click.option(
    "--append",
    is_flag=True,
    help="Add these samples to those that the store has under the same names. A file that was "
    "added before counts once.",
)
@options.method
@options.sweep_columns
@options.resources
def command(predictions: tuple[str, ...], **settings: Any) -> None:
    """Score many models into a store, and rank them.

    Each of PREDICTIONS is a file, a folder, or NAME=PATH. Models that the store already has are
    not scored again.
    """
    from cqbench.scoring.report.console import print_leaderboard
    from cqbench.scoring.sweep import sweep

    with sweep(predictions, **settings) as store:
        print_leaderboard(store)
