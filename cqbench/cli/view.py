import os

import click

from cqbench.cli import options
from cqbench.core.errors import optional_extra


@click.command("view")
@options.store
@options.benchmark_texts
@options.port(8766)
def command(store: str, benchmark: str | None, port: int) -> None:
    """Browse a store's models, tasks, samples and rules in a web browser.

    It only reads the store, and only this machine can reach it.
    """
    # Arrow reads this as it loads. Otherwise its threads keep hundreds of megabytes that are free.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "0")
    from cqbench.core.locations import Location

    with optional_extra("serve", "The viewer"):
        from cqbench.browsing.viewer import view

    view(Location.of(store), benchmark, port)
