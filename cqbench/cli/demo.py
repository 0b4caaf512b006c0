"""`cqbench demo`, and the parts that it shares with `cqbench suites demo`."""

import shlex
from typing import TYPE_CHECKING

import click

from cqbench.cli import options
from cqbench.cli.report import write_store_report
from cqbench.core.errors import ToolError
from cqbench.core.terminal import tell

if TYPE_CHECKING:
    from cqbench.engine.jobs import Resources
    from cqbench.store.store import Store


def folder_option(default: str) -> options.Decorator:
    return click.option(
        "--output-dir",
        metavar="FOLDER",
        default=default,
        callback=lambda _context, _option, folder: folder or default,
        show_default=True,
        help="Where to write the store and the report.",
    )


def finish(store: "Store", output_dir: str, question: str) -> None:
    """Write the report, and say what to try next."""
    page = write_store_report(store, f"{output_dir}/report")
    tell(
        f"\nOpen {page}, or ask the store:\n"
        f'  cqbench sql --store {shlex.quote(str(store.location))} "{question}"'
    )


def _has_sandbox() -> bool:
    from cqbench.sandbox.sandbox import probe

    try:
        probe()
    except ToolError as error:
        tell(f"{error}\nThe demo goes on without running the tests.")
        return False
    return True


@click.command("demo")
@folder_option("cqbench-demo")
@options.resources
def command(output_dir: str, resources: "Resources") -> None:
    """Score the starter benchmark, and write a report.

    Where the sandbox can start, the Python samples are also run against their tests.
    """
    from cqbench.core.paths import STARTER
    from cqbench.scoring.method import Method
    from cqbench.scoring.report.console import print_leaderboard
    from cqbench.scoring.sweep import sweep

    store, method = f"{output_dir}/store", Method(run_tests=_has_sandbox())
    with sweep(
        [],
        benchmark=STARTER,
        store=store,
        rescore_baselines=True,
        method=method,
        resources=resources,
    ) as scored:
        print_leaderboard(scored)
        finish(scored, output_dir, "FROM findings LIMIT 5")
