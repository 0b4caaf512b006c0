from typing import Any

import click

from cqbench.cli import options, sweep

_OF_SWEEP = [parameter for parameter in sweep.command.params if parameter.name != "address"]


@click.command("submit", params=[*_OF_SWEEP])
@click.option(
    "--address",
    metavar="URL",
    required=True,
    envvar=["RAY_API_SERVER_ADDRESS", "RAY_ADDRESS"],
    show_envvar=True,
    help="The cluster's Jobs API, as in http://HEAD:8265.",
)
@options.variables
def command(
    address: str, variables: tuple[str, ...], predictions: tuple[str, ...], **_: Any
) -> int:
    """Run a sweep on a Ray cluster, from any machine.

    PREDICTIONS are as for `cqbench sweep`. Local files are uploaded, the log is shown as it grows,
    and a local --store gets the results. The exit status is the job's.
    """
    from cqbench.submission.packing import pack_sweep
    from cqbench.submission.submit import submit

    return submit(address, pack_sweep(predictions, options.by_flag()), variables)
