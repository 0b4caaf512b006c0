import os

import click

from cqbench.cli import options


@click.command("show")
@click.argument("task")
@options.store
@click.option(
    "--model", "models", metavar="NAME", multiple=True, help="Only this model; may be repeated."
)
@click.option("--replies", is_flag=True, help="Also the raw replies that the code came from.")
@options.benchmark_texts
def command(
    task: str, store: str, models: tuple[str, ...], replies: bool, benchmark: str | None
) -> None:
    """Show a task's answers, with their findings and verdicts.

    TASK is a task's id, or the number of a problem to show its test suites and solutions.
    """
    from cqbench.browsing.snapshot import Snapshot
    from cqbench.browsing.terminal import show
    from cqbench.core.locations import Location
    from cqbench.inputs.records import well_formed

    with Snapshot(Location.of(store), benchmark) as snapshot:
        for line in show(snapshot, well_formed(task), [*map(well_formed, models)], replies=replies):
            click.echo(line, color=False if os.environ.get("NO_COLOR") else None)
