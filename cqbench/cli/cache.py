import json
from pathlib import Path

import click

from cqbench.core.terminal import counted, tell


@click.group("cache")
def command() -> None:
    """See and free the disk space of cached facts and tools.

    All of it is in CQBENCH_HOME, and is made again when needed. It is safe beside a running job.
    """


@command.command()
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "json"]),
    default="table",
    show_default=True,
    help="`json` gives the sizes in bytes.",
)
def info(form: str) -> None:
    """Show the size of each part, and which tools are in use."""
    from cqbench.core.paths import home
    from cqbench.core.terminal import printable
    from cqbench.reporting.tables import print_table
    from cqbench.upkeep.home import parts

    found = parts(_pinned())
    if form == "json":
        print(json.dumps([part._asdict() for part in found], indent=2))
        return
    print(printable(f"{home()} holds {_in_words(sum(part.bytes for part in found))}.\n"))
    rows = [(part.path, f"{_in_words(part.bytes):>8}", part.holds) for part in found]
    print_table(["part", f"{'size':>8}", "holds"], rows)


@command.command()
@click.option(
    "--older-than",
    "days",
    type=click.IntRange(min=0, max=100_000),
    metavar="DAYS",
    default=30,
    show_default=True,
    help="Remove the facts that no run has used for this long.",
)
def prune(days: int) -> None:
    """Remove old facts, and the tools that this cqbench does not pin and no job is using."""
    _remove(days, _pinned())


@command.command()
@click.option(
    "--tools",
    is_flag=True,
    help="Also remove all tools that no job is using. Installing them again needs the network.",
)
def clear(tools: bool) -> None:
    """Remove all cached facts. Stores and fetched benchmarks stay."""
    _remove(0, [] if tools else None)


def _remove(days: int, kept_tools: list[Path] | None) -> None:
    """Without `kept_tools`, all stay."""
    from cqbench.upkeep import home

    results = home.remove_results(days)
    tools = home.Removed() if kept_tools is None else home.remove_tools(kept_tools)
    tell(
        f"Removed {counted(results.number, 'cached file')} and "
        f"{counted(tools.number, 'tool environment')}: "
        f"{_in_words(results.bytes + tools.bytes)}."
    )


def _pinned() -> list[Path]:
    from cqbench.doctor.environments import every_environment

    return [environment.prefix for environment in every_environment(suites=True)]


def _in_words(size: int) -> str:
    from rich.filesize import decimal

    return decimal(size).replace("bytes", "B")
