import click

from cqbench.cli import options


@click.command("fetch")
@click.option("--source", metavar="URL|FOLDER", help="A mirror or a checkout, in place of GitHub.")
@options.overwrite
def command(source: str | None, overwrite: bool) -> None:
    """Download the official benchmark, and check every file's digest."""
    from cqbench.benchmarks.fetching import fetch
    from cqbench.terminal import tell

    folder = fetch(source, overwrite=overwrite)
    tell("The official benchmark is here and intact. Use it with --benchmark cqbench-v1.")
    print(folder)
