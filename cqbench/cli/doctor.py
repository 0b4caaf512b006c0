import click


@click.command("doctor")
@click.option("--install", is_flag=True, help="Install what is missing now, for use offline later.")
def command(install: bool) -> int:
    """Test the tools, and say how to get what is missing."""
    from cqbench.runs.doctor import examine

    return 0 if examine(install=install) else 1
