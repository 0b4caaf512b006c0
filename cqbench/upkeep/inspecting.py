"""`cqbench store list` and `check`, which only read. Their SQL is in `queries/upkeep/`."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.paths import QUERIES
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.files import read_table
from cqbench.store.store import Store
from cqbench.upkeep.contents import suite_runs

_RESULTS = pa.schema(
    dict.fromkeys(("model", "job", "suite_model", "origin", "protocol", "rule_set"), pa.string())
)


def contents(store: Store) -> pa.Table:
    """A row for each model and job."""
    return _ask(store, "contents")


def faults(store: Store) -> list[str]:
    """Reads every byte of every table, and if they are whole, compares them with one another."""
    manifest = store.manifest
    models = manifest.section(ScoringSection).models
    owners = {entry.folder: quoted(name) for name, entry in models.items()}
    owners |= {run.folder: f"the {run.described}" for run in suite_runs(manifest)}

    def unreadable(folder: str) -> list[str]:
        files = manifest.files_in(store.location, folder)
        found = filter(None, (_read_fault(file, table) for table, file in files.items()))
        return [f"{owners.get(folder, 'all models')}: {fault}" for fault in found]

    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        damage = [fault for own in threads.map(unreadable, manifest.tables) for fault in own]
    return damage or [
        f"{quoted(row['model'])}: {row['fault']}." for row in _ask(store, "faults").to_pylist()
    ]


def _read_fault(file: Location, table: str) -> str | None:
    try:
        deque(read_table(file, table), maxlen=0)
    except InputError as error:
        return str(error)
    return None


def _ask(store: Store, query: str) -> pa.Table:
    models = store.manifest.section(ScoringSection).models
    results = [
        {"model": name, "job": "scoring", "origin": entry.origin, **entry.scoring.model_dump()}
        for name, entry in models.items()
    ]
    results += [run.model_dump() for run in suite_runs(store.manifest)]
    with store.connect() as database:
        database.register(results=pa.Table.from_pylist(results, _RESULTS))
        return database.query((QUERIES / f"upkeep/{query}.sql").read_text("utf-8"))
