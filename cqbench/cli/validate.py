from typing import TYPE_CHECKING

import click

from cqbench.cli import options

if TYPE_CHECKING:
    from cqbench.inputs.answers import Columns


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
    from cqbench.scoring.predictions import Predictions, Target
    from cqbench.scoring.tasks import read_tasks

    sources, faults = find_sources_of_one(predictions, columns, [Location.of(tasks)]), Faults()
    targets = {
        task_id: Target(position, task["language"], task["signature"]["name"])
        for position, (task_id, task) in enumerate(read_tasks(Location.of(tasks), faults).items())
    }
    faults.check()
    samples = Predictions(sources, targets, columns, Location.of(tasks), one_each=True)
    submitted = [sample.submitted for _, sample in samples]
    samples.reader.tell_what_was_read()
    print(f"Valid: predictions for {sum(submitted):,} of {counted(len(targets), 'task')}.")
    if failed := len(submitted) - sum(submitted):
        print(f"Failed or empty replies, which count as not submitted: {failed:,}.")
    if missing := len(targets) - len(submitted):
        print(f"Tasks with no row, which are scored as empty code: {missing:,}.")
