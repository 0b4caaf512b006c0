"""Options that the commands on benchmarks share."""

import click

output = click.option(
    "--output", metavar="FOLDER", required=True, help="The folder to write the benchmark to."
)
seed = click.option(
    "--seed",
    type=int,
    metavar="N",
    default=0,
    show_default=True,
    help="The same seed draws the same tasks.",
)
rules = click.option("--rules", metavar="FILE", help="Semgrep rules, in place of the default ones.")
mappings = click.option(
    "--mappings", metavar="FOLDER", help="ODC tables, in place of the default ones."
)
