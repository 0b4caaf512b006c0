import sys

import click

from cqbench.cli import options


@click.command("sql")
@click.argument("query", required=False)
@options.store
@click.option("--file", metavar="FILE", help="Read the query from this file, or name an example.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the rows.",
)
def command(query: str | None, store: str, file: str | None, form: str) -> None:
    """Ask a store a question in SQL.

    QUERY is DuckDB SQL, or the path of a .sql file. Without one, list the views and the examples.
    """
    from cqbench.errors import InputError
    from cqbench.locations import Location
    from cqbench.paths import QUERIES
    from cqbench.reports.tables import print_rows
    from cqbench.store.store import open_store

    if query and file:
        raise InputError("Give either a query or --file, not both.")
    if query and query.endswith(".sql"):
        file = query
    examples = {path.stem: path for path in sorted((QUERIES / "examples").glob("*.sql"))}
    if file:
        source = Location.of(file)
        source = (
            source
            if source.exists()
            else Location.of(examples.get(file.removesuffix(".sql"), file))
        )
        query = source.read_text()
    with open_store(store) as opened, opened.stream(query or "SHOW TABLES") as batches:
        print_rows(batches, form, sys.stdout)
    if not query:
        print(f"\nExamples, for --file: {', '.join(examples)}", file=sys.stderr)
