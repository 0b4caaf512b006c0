from typing import TYPE_CHECKING

import click

from cqbench.cli import options

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources


@click.command("demo")
@click.option(
    "--output-dir",
    metavar="FOLDER",
    default="cqbench-demo",
    show_default=True,
    help="Where to write the store and the report.",
)
@options.resources
def command(output_dir: str, resources: "Resources") -> None:
    """Score the starter benchmark's predictions, and write a report."""
    import shlex

    from cqbench.core.locations import Location
    from cqbench.core.paths import STARTER
    from cqbench.core.terminal import tell
    from cqbench.reporting.folder import write_store_report
    from cqbench.scoring.report.console import print_leaderboard
    from cqbench.scoring.sweep import sweep

    folder = Location.of(output_dir)
    store = str(folder / "store")
    with sweep(
        STARTER / "baselines", benchmark=STARTER, store=store, overwrite=True, resources=resources
    ) as scored:
        print_leaderboard(scored.database)
        page = write_store_report(scored, folder / "report")
    tell(
        f"\nOpen {page}, or ask the store:\n"
        f'  cqbench sql --store {shlex.quote(store)} "FROM findings LIMIT 5"'
    )
