from functools import reduce
from typing import TYPE_CHECKING

import click

from cqbench.cli import options
from cqbench.core.errors import InputError
from cqbench.core.terminal import tell

if TYPE_CHECKING:
    from cqbench.core.locations import Location
    from cqbench.inputs.answers import Columns
    from cqbench.store.store import Store


@click.command("report")
@click.option("--results", metavar="FILE", help="A results file, from `evaluate`.")
@click.option(
    "--model-name", metavar="NAME", help="Whose results they are.  [default: the file's stem]"
)
@click.option(
    "--predictions",
    metavar="FILE",
    help="The file that --results was scored from, to show findings in their code.",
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
    """Write an HTML report, figures and summary files."""
    from cqbench.core.locations import Location
    from cqbench.inputs.records import well_formed
    from cqbench.inputs.sources import find_sources_of_one
    from cqbench.reporting.report import report_folder, write_report
    from cqbench.scoring.report.assembly import results_report
    from cqbench.store.store import open_store

    if results and not store:
        folder, file = report_folder(output_dir), Location.of(results)
        sources = find_sources_of_one(predictions, columns, [file, folder]) if predictions else []
        report = results_report(file, well_formed(model_name or file.stem), sources, columns)
        page = write_report(report, folder, [file, *(source.file for source in sources)])
    elif store and predictions and not results:
        raise InputError("A store has its models' code already. Leave out --predictions.")
    elif store and not (results or model_name):
        with open_store(store) as opened:
            page = write_store_report(opened, output_dir)
    else:
        raise InputError("Give either --results FILE with --model-name NAME, or --store FOLDER.")
    tell(f"Wrote the report to {output_dir}. Open {page}.")


def write_store_report(store: "Store", output_dir: str) -> "Location":
    """Report on every job that has results in the store. Returns the HTML file."""
    from cqbench.reporting.report import Report, report_folder, write_report
    from cqbench.scoring.report import assembly as scoring
    from cqbench.suites.report import sections as suites

    folder = report_folder(output_dir)
    reports = filter(None, [scoring.store_report(store), suites.store_report(store)])
    return write_report(reduce(Report.followed_by, reports), folder)
