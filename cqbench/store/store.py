"""Opens a store for reading."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Self

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike
from cqbench.scoring.tables import PER_MODEL, PER_STORE
from cqbench.store import catalog
from cqbench.store.database import Database
from cqbench.store.manifest import Manifest, read_manifest
from cqbench.suites.tables import PER_JOB

_BATCH_ROWS = 2048


class Store:
    """A store as it was when opened: a later sweep does not change what it shows."""

    def __init__(self, location: Location, manifest: Manifest) -> None:
        self.location = location
        self.manifest = manifest
        self.database = connect(location, table_files(manifest))

    @property
    def models(self) -> list[str]:
        return sorted(self.manifest.models)

    def sql(self, query: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> pa.Table:
        """Run DuckDB SQL over the store's views. `?` or `$name` stand for the parameters."""
        with self.stream(query, parameters) as batches:
            return batches.read_all()

    @contextmanager
    def stream(
        self, query: str, parameters: Sequence[object] | Mapping[str, object] = ()
    ) -> Iterator[pa.RecordBatchReader]:
        """As `sql`, in batches, for a result too large to hold."""
        try:
            result = self.database.connection.sql(query, params=parameters)
            if result is None:
                raise InputError("That gives no rows. End it with a query, such as a SELECT.")
            batches = result.to_arrow_reader(_BATCH_ROWS)
        except duckdb.Error as error:
            raise InputError(str(error)) from None
        with batches:
            yield pa.RecordBatchReader.from_batches(batches.schema, _checked(batches))

    def table(self, name: str) -> pa.Table:
        """A whole view or table, such as `leaderboard`, `rates`, `gates` or `findings`."""
        return self.sql("FROM query_table(?)", [name])

    def close(self) -> None:
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _checked(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    """A query can fail on a late row, and Arrow reports that as an error of its own."""
    try:
        yield from batches
    except (OSError, pa.ArrowException, duckdb.Error) as error:
        raise InputError(str(error)) from None


def open_store(store: PathLike) -> Store:
    """Open the folder or `s3://` URI of a store."""
    location = Location.of(store)
    manifest = read_manifest(location)
    if manifest is None:
        raise InputError(
            f"{location} is not a store: it has no manifest.json. `cqbench sweep` makes one."
        )
    return Store(location, manifest)


def table_files(manifest: Manifest) -> dict[str, list[str]]:
    """Each table's files, relative to the store."""
    files: dict[str, list[str]] = {table: [] for table in catalog.schemas()}
    for folder, tables in listed_folders(manifest).items():
        for table in tables:
            files[table].append(f"{folder}/{table}.parquet")
    return files


def listed_folders(manifest: Manifest) -> dict[str, list[str]]:
    """The tables in each folder that the manifest names."""
    folders = {entry.folder: [*PER_MODEL] for _, entry in sorted(manifest.models.items())}
    if manifest.benchmark:
        folders[manifest.folder] = [*PER_STORE]
    if suites := manifest.suites:
        folders[suites.folder] = ["problems"]
        folders |= {run.folder: [*PER_JOB[run.job], "suite_intervals"] for run in suites.runs}
    return folders


def connect(root: Location, files: Mapping[str, Sequence[str]], **tables: pa.Table) -> Database:
    """The store's views over these files and tables; any other table is empty."""
    datasets = {
        table: ds.dataset(
            [(root / name).path for name in names],
            catalog.schema(table),
            "parquet",
            root.filesystem,
        )
        for table, names in files.items()
        if names
    }
    empty = {table: schema.empty_table() for table, schema in catalog.schemas().items()}
    return Database(empty | datasets | tables, catalog.VIEWS)
