from typing import TYPE_CHECKING

import click

from cqbench.cli import options

if TYPE_CHECKING:
    from cqbench.scoring.predictions import Columns


@click.command("validate-submission")
@options.tasks
@options.predictions
@options.columns
def command(tasks: str, predictions: str, columns: "Columns") -> None:
    """Check a predictions file without scoring it."""
    from cqbench.core.faults import Faults
    from cqbench.core.locations import Location
    from cqbench.core.terminal import counted
    from cqbench.inputs.sources import find_sources_of_one
    from cqbench.scoring.predictions import PredictionReader, Target
    from cqbench.scoring.tasks import read_tasks

    sources, faults = find_sources_of_one(predictions), Faults()
    targets = {
        task_id: Target(position, task["language"], task["signature"]["name"])
        for position, (task_id, task) in enumerate(read_tasks(Location.of(tasks), faults).items())
    }
    faults.check()
    reader = PredictionReader(targets, columns, faults, one_each=True)
    submitted = [sample.submitted for source in sources for sample in reader.read(source)]
    faults.check()
    print(f"Valid: predictions for {sum(submitted):,} of {counted(len(targets), 'task')}.")
    if failed := len(submitted) - sum(submitted):
        print(f"Failed or empty replies, which count as not submitted: {failed:,}.")
    if missing := len(targets) - len(submitted):
        print(f"Tasks with no row, which are scored as empty code: {missing:,}.")
