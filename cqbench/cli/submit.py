from typing import Any

import click

from cqbench.cli import sweep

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
@click.option(
    "--env",
    "variables",
    metavar="NAME",
    multiple=True,
    help="Give the job this variable, with its value here; may be repeated.",
)
def command(
    address: str, variables: tuple[str, ...], predictions: tuple[str, ...], **values: Any
) -> int:
    """Run a sweep on a Ray cluster, from any machine.

    Takes the arguments of `cqbench sweep`. Local files are uploaded, the log is shown as it grows,
    and a local --store gets the results. The exit status is the job's.
    """
    from cqbench.submission.submit import submit

    options = {each.opts[0]: values[each.name] for each in _OF_SWEEP if each.name in values}
    return submit(address, predictions, options, variables)
