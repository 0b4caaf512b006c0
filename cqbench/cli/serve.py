from typing import Any

import click

from cqbench.cli import options
from cqbench.core.errors import optional_extra


@click.command("serve")
@click.option(
    "--benchmark", metavar="FOLDER", help="The benchmark whose tasks are answered, if any."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. Any but loopback needs a token in CQBENCH_TOKEN.",
)
@options.port(8765)
@click.option(
    "--static-only",
    is_flag=True,
    help="Give rewards without tests, to a trainer that has another reward for correctness.",
)
@options.method
@options.resources
def command(**settings: Any) -> None:
    """Score over HTTP, so that many trainer processes share warm analyzers.

    `cqbench.Reward(url=...)` is its client, and /docs describes its routes.
    """
    with optional_extra("serve", "The server"):
        from cqbench.rewards.serving import serve

    serve(**settings)
