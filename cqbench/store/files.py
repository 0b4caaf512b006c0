"""Reads and writes the Parquet file of one stored table, for transactions and `store check`."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.store import catalog
from cqbench.store.manifest import Manifest

_FOOTERS_AT_ONCE = 16  # on S3, each waits for the network
CHECKED_PARQUET = ds.ParquetFileFormat(page_checksum_verification=True)


def table_writer(file: Path | BinaryIO, table: str) -> pq.ParquetWriter:
    """With a checksum on each page, so that a changed byte is an error, not a wrong result."""
    schema = catalog.schema(table)
    return pq.ParquetWriter(file, schema, compression="zstd", write_page_checksum=True)


def write_table(file: Location, table: str, batches: Iterable[pa.Table]) -> None:
    with file.create() as stream, table_writer(stream, table) as writer:
        for rows in batches:
            writer.write_table(catalog.conformed(table, rows))


def read_table(file: Location, table: str, only: ds.Expression | None = None) -> Iterator[pa.Table]:
    """In batches, and with today's columns whichever format it was written in."""
    try:
        rows = ds.dataset(file.path, catalog.schema(table), CHECKED_PARQUET, file.filesystem)
        for batch in rows.to_batches(filter=only, batch_readahead=2):
            yield pa.Table.from_batches([batch])
    except (OSError, pa.ArrowException) as error:
        if isinstance(error, FileNotFoundError):
            raise InputError(f"{file} is missing.") from None
        raise InputError(f"{file} cannot be read: {str(error).strip()}") from None


def damaged_folders(store: Location, manifest: Manifest) -> set[str]:
    """Those in which a table is missing or cut short. It reads only the files' footers."""
    names = list(manifest.file_names())
    with ThreadPoolExecutor(_FOOTERS_AT_ONCE) as threads:
        found = threads.map(_is_damaged, (store / name for name in names))
        return {name.rpartition("/")[0] for name in compress(names, found)}


def _is_damaged(file: Location) -> bool:
    """Other errors, such as a lost connection, say nothing about the file."""
    try:
        pq.read_metadata(file.path, filesystem=file.filesystem)
    except (FileNotFoundError, pa.ArrowInvalid):
        return True
    return False
