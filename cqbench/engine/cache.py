"""Finished rows in immutable Parquet files, found again by content.

The same class is the cache that all runs share and the checkpoint of one unfinished run.
"""

import secrets
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.locations import Location

# The driver writes every shard, so this sets how many workers it can feed.
_QUICK_TO_WRITE = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}


class Cache:
    def __init__(self, folder: Location) -> None:
        self.folder = folder

    def claim(self, fingerprint: str, wanted: set[str]) -> Iterator[pa.Table]:
        """Yield the rows that are here, and take their keys out of `wanted`."""
        for file in (self.folder / fingerprint).files():
            if wanted and file.name.endswith(".parquet") and (rows := _read(file, wanted)):
                wanted.difference_update(rows["key"].to_pylist())
                yield rows

    def keep(self, fingerprint: str, rows: pa.Table) -> None:
        if len(rows):
            with (self.folder / fingerprint / f"{secrets.token_hex(12)}.parquet").create() as file:
                pq.write_table(rows, file, write_page_checksum=True, **_QUICK_TO_WRITE)

    def release(self, keys: set[str]) -> None:
        """Delete the files that hold no other keys: another unfinished run may want the rest."""
        files = self.folder.files()
        spent = [file for file in files if _keys_in(file) <= keys]
        for place in [self.folder] if len(spent) == len(files) else spent:
            place.delete()


def _keys_in(file: Location) -> set[str]:
    try:
        with pq.ParquetFile(file.path, filesystem=file.filesystem) as table:
            return set(table.read(["key"])["key"].to_pylist())
    except (OSError, KeyError, pa.ArrowException):
        return set()


def _read(file: Location, wanted: set[str]) -> pa.Table | None:
    try:
        with pq.ParquetFile(
            file.path, filesystem=file.filesystem, page_checksum_verification=True
        ) as table:
            hits = [key in wanted for key in table.read(["key"])["key"].to_pylist()]
            return table.read().filter(hits) if any(hits) else None
    except (OSError, KeyError, pa.ArrowException):
        return None  # a damaged file holds nothing, and its rows are simply found again
