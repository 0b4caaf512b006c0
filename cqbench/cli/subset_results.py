import click

from cqbench.cli import options


@click.command("subset-results")
@options.tasks
@click.option(
    "--results", metavar="FILE", required=True, help="A results file that covers those tasks."
)
@click.option(
    "--output",
    metavar="FILE",
    required=True,
    help="The results file to write: JSON Lines, or Parquet if it ends in `.parquet`.",
)
@options.overwrite
def command(tasks: str, results: str, output: str, overwrite: bool) -> None:
    """Cut a results file down to some tasks.

    The rows come in the order of --tasks, so that `compare` can pair them with a smaller run.
    """
    from cqbench.core.faults import Faults
    from cqbench.core.locations import Location
    from cqbench.core.ownership import output_file
    from cqbench.core.terminal import counted, tell
    from cqbench.inputs.records import rows_for_tasks, write_records
    from cqbench.scoring.tasks import read_tasks

    file = output_file(output, overwrite=overwrite, inputs=[tasks, results], takes_parquet=True)
    faults = Faults()
    task_ids = read_tasks(Location.of(tasks), faults)
    faults.check()
    lines = rows_for_tasks(Location.of(results), task_ids)
    write_records(file, lines)
    tell(f"Wrote {counted(len(lines), 'row')} to {file}.")
