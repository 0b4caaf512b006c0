import click


@click.command("fetch")
@click.argument("what", type=click.Choice(["cqbench-v1", "ds1000"]), default="cqbench-v1")
@click.option(
    "--source", metavar="URL|FOLDER", help="A mirror or a local checkout, in place of GitHub."
)
@click.option("--overwrite", is_flag=True, help="Download again any file that has changed.")
def command(what: str, source: str | None, overwrite: bool) -> None:
    """Download the official benchmark or DS-1000.

    Checks every file's digest and prints the folder. The default is `cqbench-v1`.
    """
    from cqbench.benchmarks.release import CQBENCH
    from cqbench.core.terminal import tell
    from cqbench.inputs.fetching import fetch
    from cqbench.suites.release import DS1000_RELEASE

    if what == CQBENCH.name:
        folder = fetch(source, CQBENCH, overwrite=overwrite)
        tell("The official benchmark is here and intact. Use it with --benchmark cqbench-v1.")
    else:
        folder = fetch(source, DS1000_RELEASE, overwrite=overwrite)
        tell("DS-1000 is here and intact. The commands of `cqbench suites` use it by default.")
    print(folder)
