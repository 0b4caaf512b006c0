import click

from cqbench.cli import options


@click.command("compare")
@click.option("--submission", metavar="FILE", required=True, help="A results file.")
@click.option(
    "--baseline",
    "baselines",
    metavar="FILE",
    required=True,
    multiple=True,
    help="A results file to compare it with; may be repeated.",
)
@click.option("--output", metavar="FILE", required=True, help="The CSV file to write.")
@options.overwrite
def command(submission: str, baselines: tuple[str, ...], output: str, overwrite: bool) -> None:
    """Compare results files task by task, with intervals."""
    from cqbench.core.locations import Location
    from cqbench.core.ownership import output_file
    from cqbench.core.terminal import tell
    from cqbench.scoring.compare import compare, comparison_csv
    from cqbench.scoring.report.console import print_comparison

    file = output_file(output, overwrite=overwrite, inputs=[submission, *baselines])
    comparison = compare(Location.of(submission), [Location.of(path) for path in baselines])
    file.write_bytes(comparison_csv(comparison).encode())
    print_comparison(comparison)
    tell(f"Wrote {file}.")
