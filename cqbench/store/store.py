"""Opens a store for reading: the `Store` of the Python API, which `sql` and `report` use too."""

import fcntl
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Self, TypeVar

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds

from cqbench.core.errors import CqbenchError, InputError
from cqbench.core.locations import Location, PathLike
from cqbench.core.ownership import folder_lock
from cqbench.store import catalog
from cqbench.store.database import Database, require_readable_files
from cqbench.store.files import CHECKED_PARQUET
from cqbench.store.manifest import require_manifest

DATA = "data"

Result = TypeVar("Result")
Parameters = Sequence[object] | Mapping[str, object]

_BATCH_ROWS = 2048
_WRITES_FILES = re.compile(rb"(?i)(copy|export|attach)\b")
# Locks every setting that makes DuckDB write to a path.
_LOCK_SETTINGS = """
SELECT list(name) FROM duckdb_settings()
WHERE NOT regexp_matches(name, 'allow|lock_conf|log|secret|_director(y|ies)$|profil\\w+_output')
"""


class Store:
    """A store as it was when opened: later sweeps change nothing that it shows.

    Threads may share one. Each query that runs while another is under way has its own connection.
    """

    def __init__(self, location: Location) -> None:
        self.location = location
        self._resources = ExitStack()
        with suppress(OSError):  # a file system may have no locks, and a folder may be no store
            if location.is_local:  # the lock keeps writers from deleting replaced tables
                self._resources.enter_context(folder_lock(location / DATA, fcntl.LOCK_SH))
        self.manifest = require_manifest(location)
        self._idle: list[Database] = []
        self._closed = False

    @property
    def models(self) -> list[str]:
        return sorted(self.sql("SELECT model FROM models")["model"].to_pylist())

    def sql(self, query: str, parameters: Parameters = ()) -> pa.Table:
        """Run DuckDB SQL over the store's views. `?` or `$name` stand for the parameters."""
        with self.stream(query, parameters) as batches:
            return batches.read_all()

    @contextmanager
    def stream(self, query: str, parameters: Parameters = ()) -> Iterator[pa.RecordBatchReader]:
        """As `sql`, in batches, for a result too large to hold."""
        _require_read_only(query)
        if isinstance(parameters, str) or not isinstance(parameters, Sequence | Mapping):
            raise InputError(f"The parameters are {parameters!r}. Give a list, or a mapping.")
        with self.connection() as database, ThreadPoolExecutor(1) as thread:

            def start() -> pa.RecordBatchReader:
                result = database.connection.sql(query, params=parameters)
                if result is None:
                    raise InputError("That gives no rows. End it with a query, such as a SELECT.")
                return result.to_arrow_reader(_BATCH_ROWS)

            def wait_for(step: Callable[[], Result]) -> Result:
                return _interruptibly(thread.submit(step), database)

            def each_batch(batches: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
                while (batch := wait_for(lambda: next(batches, None))) is not None:
                    yield batch

            with wait_for(start) as batches:
                yield pa.RecordBatchReader.from_batches(batches.schema, each_batch(batches))

    def table(self, name: str) -> pa.Table:
        """A whole view or table, such as `leaderboard`, `rates`, `gates` or `findings`."""
        return self.sql("FROM query_table(?)", [name])

    @contextmanager
    def connection(self) -> Iterator[Database]:
        """Borrow the connection that was used last, so that its variables and macros are there."""
        if self._closed:
            raise CqbenchError("This store is closed. Open it again with `open_store`.")
        try:
            database = self._idle.pop()
        except IndexError:
            database = self._resources.enter_context(self.connect())
            [(allowed,)] = database.connection.execute(_LOCK_SETTINGS).fetchall()
            database.connection.execute("SET allowed_configs = ?", [allowed])
            database.connection.execute("SET lock_configuration = true")
        try:
            yield database
        finally:
            self._idle.append(database)

    def connect(self) -> Database:
        """A new connection for the caller to change and to close."""
        return connect(self.location, self.manifest.files())

    def close(self) -> None:
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open_store(store: PathLike) -> Store:
    """Open the folder or `s3://` URI of a store."""
    return Store(Location.of(store))


def connect(
    root: Location, files: Mapping[str, Sequence[str]], *only: str, **tables: pa.Table
) -> Database:
    """The store's views over these files and tables, or `only` some. Any other table is empty."""
    sources = {table: schema.empty_table() for table, schema in catalog.schemas().items()}
    for table in files.keys() - tables.keys():
        paths = [(root / name).path for name in files[table]]
        sources[table] = ds.FileSystemDataset.from_paths(
            paths, catalog.schema(table), CHECKED_PARQUET, root.filesystem
        )
    return Database(sources | tables, catalog.VIEWS, only=only)


def _require_read_only(query: str) -> None:
    """DuckDB's statement types will not do: a COPY inside WITH passes for a SELECT."""
    if not isinstance(query, str):
        raise InputError(f"The query is not a string but {query!r}.")
    text = query.encode(errors="replace")
    for offset, kind in duckdb.tokenize(text.decode()):
        if kind == duckdb.token_type.keyword and (word := _WRITES_FILES.match(text, offset)):
            raise InputError(
                f"A query cannot write files, so {word[0].decode().upper()} is refused; as a name, "
                "put it in double quotes. To save a result: cqbench sql --format parquet > FILE"
            )


def _interruptibly(step: Future[Result], database: Database) -> Result:
    """Wait for a step of a query that another thread runs.

    On the main thread, DuckDB would make Ctrl-C an error of its own, or finish the query first.
    """
    try:
        return step.result()
    except (OSError, pa.ArrowException, duckdb.Error) as error:
        if not step.done():  # a signal's handler raised it
            raise
        require_readable_files(error)
        raise InputError(str(error)) from None
    finally:
        while not step.done():
            database.connection.interrupt()
            wait([step], 0.05)
