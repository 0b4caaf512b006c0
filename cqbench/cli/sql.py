import re
import sys

import click

from cqbench.cli import options
from cqbench.core.errors import InputError


@click.command("sql")
@click.argument("query", required=False)
@options.store
@click.option("--file", metavar="FILE", help="Read the query from this file, or name an example.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "jsonl", "parquet"]),
    default="table",
    show_default=True,
    help="`csv` is safe for spreadsheets; `json`, `jsonl` and `parquet` are exact.",
)
@click.option(
    "--set",
    "settings",
    metavar="NAME=VALUE",
    multiple=True,
    help="The text that getvariable('NAME') gives; may be repeated.",
)
def command(
    query: str | None, store: str, file: str | None, form: str, settings: tuple[str, ...]
) -> None:
    """Ask a store a question in SQL.

    QUERY is DuckDB SQL, or the path of a .sql file. Without one, list the views and the examples.
    """
    from cqbench.core.locations import Location
    from cqbench.core.paths import QUERIES
    from cqbench.reporting.query_output import print_rows
    from cqbench.store.store import open_store

    if query and file:
        raise InputError("Give either a query or --file, not both.")
    if query and query.endswith(".sql"):
        file = query
    if form == "parquet" and sys.stdout.isatty():
        raise InputError("Parquet is not for a terminal. End the command with: > FILE.parquet")
    examples = {path.stem: path for path in sorted((QUERIES / "examples").glob("*.sql"))}
    if file:
        source = Location.of(file)
        source = (
            source
            if source.exists()
            else Location.of(examples.get(file.removesuffix(".sql"), file))
        )
        if not source.exists():
            raise InputError(f"{file}: no such file or example. Examples: {', '.join(examples)}.")
        query = source.read_text()
    variables = dict(_variable(setting, query or "") for setting in settings)
    with open_store(store) as opened:
        with opened.connection() as database:
            for name, value in variables.items():
                database.connection.execute(f'SET VARIABLE "{name}" = ?', [value])
        with opened.stream(query or "SHOW TABLES") as batches:
            print_rows(batches, form, sys.stdout)
    if not query:
        print(f"\nExamples, for --file: {', '.join(examples)}", file=sys.stderr)


def _variable(setting: str, query: str) -> tuple[str, str]:
    """A name that the query does not read is refused: its default would answer another question."""
    from cqbench.inputs.records import well_formed

    name, equals, value = setting.partition("=")
    if not (name and equals):
        raise InputError(f"--set {setting} is not NAME=VALUE. Write it like --set model=careful.")
    read = sorted(set(re.findall(r"getvariable\s*\(\s*'(\w+)'", query.lower())))
    if name.lower() not in read:
        raise InputError(
            f"The query has no getvariable('{name}'). It reads {', '.join(read) or 'no variable'}."
        )
    return name.lower(), well_formed(value)
