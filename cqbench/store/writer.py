"""Adds models to a store. Files are immutable, and the manifest, written last, makes them count."""

import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock

from cqbench.core.errors import InputError
from cqbench.core.locations import Location, require_writable
from cqbench.core.terminal import tell
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.statistics import update_resamples
from cqbench.scoring.tables import MODELS, PER_MODEL
from cqbench.store import catalog
from cqbench.store.database import view_statements
from cqbench.store.lease import Lease
from cqbench.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    BenchmarkEntry,
    Manifest,
    ModelEntry,
    Scoring,
    read_manifest,
)
from cqbench.store.store import connect, listed_folders, table_files

_DATA, _UNFINISHED, _VIEWS, _LOCK = "data", "unfinished", "views.sql", ".lock"
_WRITERS = ".writers"
_lease: ContextVar[Lease | None] = ContextVar("lease", default=None)


@dataclass(frozen=True)
class Addition:
    entry: ModelEntry
    folder: Path  # holds one Parquet file for each per-model table


def check_store(store: Location, benchmark: Benchmark | None) -> Manifest | None:
    """The manifest, if there is one yet. Refuses a folder that this sweep cannot go into."""
    require_writable(store)
    store.require_no_file("--store")
    manifest = read_manifest(store)
    held = manifest.benchmark if manifest else None
    if held and benchmark and held.digest != benchmark.digest:
        raise InputError(
            f"{store} holds results for other tasks ({held.tasks:,} of "
            f"{', '.join(held.versions)}). Give each benchmark a --store of its own."
        )
    if manifest is None and store.files() and not (store / _LOCK).exists():
        raise InputError(f"{store} holds other files. Give --store a new or empty folder.")
    return manifest


def checkpoints(store: Location) -> Location:
    return store / _UNFINISHED


def suite_checkpoints(store: Location) -> Location:
    return store / f"{_UNFINISHED}-suites"


@contextmanager
def writing(store: Location) -> Iterator[None]:
    """Be the store's only writer. A second one waits."""
    lock: BaseFileLock | Lease
    if store.is_local:
        Path(store.path).mkdir(parents=True, exist_ok=True)
        lock = FileLock((store / _LOCK).path)
    else:
        (store / _LOCK).touch()  # marks the folder as a store before it has a manifest
        lock = Lease(store / _WRITERS)
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        tell(f"Another run is writing to {store}. Waiting for it to finish.")
        lock.acquire()
    outer = _lease.set(lock if isinstance(lock, Lease) else None)
    try:
        yield
    finally:
        _lease.reset(outer)
        lock.release()


def commit(
    store: Location, benchmark: Benchmark, ranked: Scoring, additions: Mapping[str, Addition]
) -> None:
    """Call while `writing`."""
    before = read_manifest(store) or Manifest()
    if before.ranked_scoring == ranked and not additions:
        return
    begin_commit(store, before)
    models = dict(before.models)
    for model, addition in additions.items():
        models[model] = addition.entry.model_copy(update={"folder": _new_folder()})
        for table in PER_MODEL:
            (store / f"{models[model].folder}/{table}.parquet").copy_from(
                addition.folder / f"{table}.parquet"
            )
    manifest = Manifest(
        benchmark=BenchmarkEntry(
            versions=benchmark.versions, tasks=len(benchmark.tasks), digest=benchmark.digest
        ),
        ranked_scoring=ranked,
        models=models,
        suites=before.suites,
    )
    listing = model_table(models, ranked)
    files = {
        "verdicts": table_files(manifest)["verdicts"],
        "resamples": table_files(before)["resamples"],
    }
    with connect(store, files, models=listing) as database:
        resamples = update_resamples(database, list(additions))
    shared = {"tasks": benchmark.tasks, "models": listing, "resamples": resamples}
    manifest.folder = write_tables(store, shared)
    finish_commit(store, manifest)


def begin_commit(store: Location, before: Manifest) -> None:
    _confirm_sole_writer()
    _remove_unlisted(store, before)


def write_tables(store: Location, tables: Mapping[str, pa.Table]) -> str:
    """Into a new folder, whose name is returned."""
    folder = _new_folder()
    for table, rows in tables.items():
        with (store / f"{folder}/{table}.parquet").create() as file:
            pq.write_table(rows, file, compression="zstd")
    return folder


def finish_commit(store: Location, manifest: Manifest) -> None:
    manifest = manifest.model_copy(update={"format_version": FORMAT_VERSION})
    _confirm_sole_writer()
    (store / _VIEWS).write_bytes(_views_sql(manifest).encode())
    (store / MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode() + b"\n")


def adopt(store: Location, changed: Location) -> None:
    """Take over the files that a sweep wrote to a copy of the store. Call while `writing`."""
    committed = (changed / MANIFEST).exists()
    if committed and (before := read_manifest(store)):
        _remove_unlisted(store, before)
    files = [file for file in changed.files() if file.name != _LOCK]
    for file in sorted(files, key=lambda file: (file.name == MANIFEST, file.path)):
        (store / file.relative_to(changed)).copy_from(Path(file.path))
    if committed:
        checkpoints(store).delete()
        suite_checkpoints(store).delete()


def _confirm_sole_writer() -> None:
    if lease := _lease.get():
        lease.renew()


def model_table(models: Mapping[str, ModelEntry], ranked: Scoring) -> pa.Table:
    rows = [
        {
            "model": model,
            "origin": entry.origin,
            **entry.scoring.model_dump(),
            "ranked": entry.scoring == ranked,
        }
        for model, entry in sorted(models.items())
    ]
    return pa.Table.from_pylist(rows, MODELS)


def _new_folder() -> str:
    """Never a model's name, which could be anything."""
    return f"{_DATA}/{secrets.token_hex(8)}"


def _views_sql(manifest: Manifest) -> str:
    with duckdb.connect() as connection:
        tables = "".join(
            f"CREATE OR REPLACE TEMP VIEW {table} AS {_source(connection, table, files)};\n"
            for table, files in table_files(manifest).items()
        )
    opening = f"-- Open this store with: cd STORE && duckdb -init {_VIEWS}"
    return f"{opening}\n\n{tables}\n{view_statements(catalog.VIEWS)}"


def _source(connection: duckdb.DuckDBPyConnection, table: str, files: list[str]) -> str:
    if files:
        return f"FROM read_parquet({files!r}, hive_partitioning = false)"
    empty = connection.from_arrow(catalog.schema(table).empty_table())
    columns = zip(empty.columns, empty.types, strict=True)
    nulls = ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in columns)
    return f"SELECT {nulls} LIMIT 0"


def _remove_unlisted(store: Location, manifest: Manifest) -> None:
    """Superseded files go one commit late, so that a reader of the last manifest can finish."""
    listed = set(listed_folders(manifest))
    folders = {file.parents[0].relative_to(store) for file in (store / _DATA).files()}
    for folder in folders - listed - {_DATA}:
        (store / folder).delete()
