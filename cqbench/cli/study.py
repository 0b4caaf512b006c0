from typing import Any

import click

from cqbench.cli import options
from cqbench.languages.registry import LANGUAGES


@click.command("study")
@options.store
@click.option("--output-dir", metavar="FOLDER", required=True, help="Where to write the study.")
@click.option(
    "--reference",
    metavar="NAME",
    help="The human author, whom the others are compared with.  [default: `human` or `reference`]",
)
@click.option(
    "--language",
    "languages",
    type=click.Choice(LANGUAGES),
    multiple=True,
    help="Only this language; may be repeated.",
)
@click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="Only this author, and the one that --reference names; may be repeated.",
)
@options.resources
def command(**settings: Any) -> None:
    """Answer the paper's four research questions for a store's models.

    Writes a page, CSV files, PDF figures and LaTeX tables: on structure and naturalness, defects,
    vulnerabilities, and how these go together. The store keeps the results for `cqbench sql`.
    """
    from cqbench.study.run import run_study

    run_study(**settings).close()
