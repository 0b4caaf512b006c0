"""Opens the store's views over results files, for `evaluate`, `compare` and `report`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from cqbench.core.locations import Location
from cqbench.core.scratch import Scratch
from cqbench.scoring.changes import model_table
from cqbench.scoring.importing import import_results
from cqbench.scoring.model_tables import Addition
from cqbench.scoring.tables import PER_MODEL
from cqbench.store.database import Database
from cqbench.store.store import connect


def views_over(additions: Mapping[str, Addition], *only: str) -> Database:
    """The first model's scoring is the ranked one."""
    entries = {model: addition.entry for model, addition in additions.items()}
    files = {table: [str(each.files[table]) for each in additions.values()] for table in PER_MODEL}
    models = model_table(entries, next(iter(entries.values())).scoring)
    return connect(Location.of("/"), files, *only, models=models)


@contextmanager
def open_results(files: Mapping[str, Location]) -> Iterator[Database]:
    """`files` gives each model's results file."""
    with Scratch() as scratch:
        additions = {
            model: import_results(file, model, scratch / str(number))
            for number, (model, file) in enumerate(files.items())
        }
        with views_over(additions) as database:
            yield database
