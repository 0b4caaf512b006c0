import sys

import click

from cqbench.cli import options


@click.group("store")
def command() -> None:
    """List, check, rename, remove, merge and export what a store holds.

    Each change is one transaction: a kill leaves the store as it was before or as it is after.
    """


@command.command("list")
@options.store
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "jsonl"]),
    default="table",
    show_default=True,
    help="`table` leaves out the columns that are empty.",
)
def list_contents(store: str, form: str) -> None:
    """List the models, with their samples and how they were scored."""
    from cqbench.reporting.query_output import print_rows
    from cqbench.store.store import open_store
    from cqbench.upkeep.inspecting import contents

    with open_store(store) as opened:
        rows = contents(opened)
    if form == "table" and len(rows):
        rows = rows.select([name for name in rows.column_names if len(rows[name].drop_null())])
    print_rows(rows.to_reader(), form, sys.stdout)


@command.command()
@options.store
def check(store: str) -> int:
    """Read every table, and check that they agree. Exits with 3 if not."""
    from cqbench.core.terminal import counted, printable, tell
    from cqbench.store.store import open_store
    from cqbench.upkeep.inspecting import faults

    with open_store(store) as opened:
        found, files = faults(opened), opened.manifest.file_names()
    if not found:
        print(printable(f"{store} is whole: {counted(len(files), 'file')}, and no fault."))
        return 0
    print(printable("\n".join(found)))
    tell(
        f"{counted(len(found), 'fault')}. To mend a model, run the command that stored it again "
        "with --overwrite, or take it out with `cqbench store remove`."
    )
    return 3


@command.command()
@options.store
@click.argument("old")
@click.argument("new")
def rename(store: str, old: str, new: str) -> None:
    """Give the model OLD the name NEW, in every table."""
    from cqbench.core.locations import Location
    from cqbench.upkeep import editing

    editing.rename(Location.of(store), old, new)


@command.command()
@options.store
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
def remove(store: str, models: tuple[str, ...]) -> None:
    """Remove models, with every result that they have a part in."""
    from cqbench.core.locations import Location
    from cqbench.upkeep import editing

    editing.remove(Location.of(store), models)


@command.command()
@options.store
@click.argument("other")
def merge(store: str, other: str) -> None:
    """Add what the store OTHER has. OTHER is only read.

    Both must be for the same benchmark, and a name that both have must stand for the same samples,
    scored in the same way. --store may be new.
    """
    from cqbench.core.locations import Location
    from cqbench.upkeep import merging

    merging.merge(Location.of(store), Location.of(other))


@command.command()
@options.store
@click.argument("models", metavar="[MODEL]...", nargs=-1)
@click.option("--output-dir", metavar="FOLDER", required=True, help="Where to write the files.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["results", "parquet"]),
    default="results",
    show_default=True,
    help="A results file a model, as `evaluate` writes it; or a Parquet file a table.",
)
def export(store: str, models: tuple[str, ...], output_dir: str, form: str) -> None:
    """Write all models' results, or these models', as plain files."""
    from cqbench.core.locations import Location
    from cqbench.core.terminal import counted, tell
    from cqbench.store.store import open_store
    from cqbench.upkeep import exporting

    with open_store(store) as opened:
        names = exporting.export(opened, Location.of(output_dir), form, models)
    tell(f"Wrote {counted(len(names), 'file')} to {output_dir}.")


@command.command()
@options.store
def recover(store: str) -> None:
    """Give a store its lost or damaged manifest back."""
    from cqbench.core.locations import Location
    from cqbench.core.terminal import tell
    from cqbench.store import recovery

    location = Location.of(store)
    was_lost = recovery.recover(location)
    tell(f"Recovered {location}." if was_lost else f"{location} has its manifest. Nothing changed.")
