from typing import TYPE_CHECKING

import click

from cqbench.cli import options

if TYPE_CHECKING:
    from cqbench.scoring.predictions import Columns


@click.command("report")
@click.option("--results", metavar="FILE", help="A results file, from `evaluate`.")
@click.option(
    "--model-name", metavar="NAME", help="Whose results they are.  [default: the file's stem]"
)
@click.option(
    "--predictions", metavar="FILE", help="The code behind --results, to show findings in."
)
@click.option("--store", metavar="FOLDER", help="A store, from `sweep`, in place of --results.")
@click.option("--output-dir", metavar="FOLDER", required=True, help="Where to write the report.")
@options.columns
def command(
    results: str | None,
    model_name: str | None,
    predictions: str | None,
    store: str | None,
    output_dir: str,
    columns: "Columns",
) -> None:
    """Write the summary files, the figures and the HTML report."""
    from cqbench.core.errors import InputError
    from cqbench.core.locations import Location
    from cqbench.core.terminal import tell
    from cqbench.inputs.records import well_formed
    from cqbench.reporting.folder import write_results_report, write_store_report
    from cqbench.store.store import open_store

    folder = Location.of(output_dir)
    if results and not store:
        file = Location.of(results)
        model = well_formed(model_name or file.stem)
        page = write_results_report(file, model, folder, predictions, columns)
    elif store and predictions and not results:
        raise InputError("A store has its models' code already. Leave out --predictions.")
    elif store and not (results or model_name):
        with open_store(store) as opened:
            page = write_store_report(opened, folder)
    else:
        raise InputError("Give either --results FILE with --model-name NAME, or --store FOLDER.")
    tell(f"Wrote the report to {folder}. Open {page}.")
