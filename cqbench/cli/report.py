import click


@click.command("report")
@click.option("--results", metavar="FILE", help="A results file, from `evaluate`.")
@click.option(
    "--model-name", metavar="NAME", help="Whose results they are.  [default: the file's stem]"
)
@click.option("--store", metavar="FOLDER", help="A store, from `sweep`, in place of --results.")
@click.option("--output-dir", metavar="FOLDER", required=True, help="Where to write the report.")
def command(
    results: str | None, model_name: str | None, store: str | None, output_dir: str
) -> None:
    """Write the summary files, the figures and the HTML report."""
    from cqbench.errors import InputError
    from cqbench.locations import Location
    from cqbench.reports.folder import write_results_report, write_store_report
    from cqbench.runs.loose_results import open_results
    from cqbench.store.store import open_store
    from cqbench.terminal import tell

    folder = Location.of(output_dir)
    if results and not store:
        file = Location.of(results)
        model = model_name or file.stem
        with open_results({model: file}) as database:
            write_results_report(database, model, folder)
    elif store and not (results or model_name):
        with open_store(store) as opened:
            write_store_report(opened, folder)
    else:
        raise InputError("Give either --results FILE with --model-name NAME, or --store FOLDER.")
    tell(f"Wrote the report to {folder}.")
