"""Results in immutable Parquet files, found again by content. The driver reads and writes both.

The `Cache` is shared by all runs. `Checkpoints` hold the finished shards of unfinished runs.
"""

import itertools
import os
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cqbench.core.digests import digest
from cqbench.core.locations import Location
from cqbench.core.ownership import is_writable
from cqbench.core.paths import home

# The driver writes every shard, so the speed of writing limits how many workers it can feed.
_QUICK_TO_WRITE = {"compression": "lz4", "use_dictionary": False, "write_statistics": False}
FILE_NAME = re.compile(r"(?P<run>[0-9a-f]{24})-\d+\.parquet")


class Cache:
    def __init__(self, folder: Location) -> None:
        self.folder = folder
        self._run = secrets.token_hex(12)
        self._numbers = itertools.count()

    def claim(self, fingerprint: str, wanted: set[str]) -> Iterator[pa.Table]:
        """Yield the rows that are here, and take their keys out of `wanted`."""
        (self.folder / fingerprint).clear_drafts()
        for file in (self.folder / fingerprint).files():
            if wanted and FILE_NAME.fullmatch(file.name) and (rows := _read(file, wanted)):
                wanted.difference_update(rows["key"].to_pylist())
                self._mark_as_used(file)
                yield rows

    def keep(self, fingerprint: str, rows: pa.Table) -> None:
        """A failure is not kept: it may be the machine's, so the next run tries again."""
        if rows["failure"].null_count < len(rows):
            rows = rows.filter(pc.is_null(rows["failure"]))
        if len(rows):
            name = f"{self._run}-{next(self._numbers)}.parquet"
            with (self.folder / fingerprint / name).create(clear_drafts=False) as file:
                pq.write_table(rows, file, write_page_checksum=True, **_QUICK_TO_WRITE)

    @staticmethod
    def _mark_as_used(file: Location) -> None:
        """`cqbench cache prune` goes by a file's time."""
        with suppress(OSError):  # the home may be read-only, or the file pruned by now
            if file.is_local:
                os.utime(file.path)


class Checkpoints(Cache):
    def __init__(self, folder: Location) -> None:
        super().__init__(folder)
        self._covered: dict[str, set[str]] = defaultdict(set)  # keys, by fingerprint

    @staticmethod
    def in_home(identity: str, scratch: Path) -> "Checkpoints":
        """For a run without a store. Where the home is read-only, the run cannot be resumed."""
        folder = Location.of(home() / "unfinished" / digest(identity)[:20])
        return Checkpoints(folder if is_writable(folder) else Location.of(scratch / "unfinished"))

    def cover(self, keys: Mapping[str, Set[str]]) -> None:
        """Note which keys this run computes under each fingerprint."""
        for fingerprint, own in keys.items():
            self._covered[fingerprint] |= own

    def files(self) -> list[Location]:
        return [file for file in self.folder.files() if FILE_NAME.fullmatch(file.name)]

    def release(self) -> None:
        """Call once the results are saved. Deletes the checkpoints that this run has made needless.

        Those are its own, and those of each earlier run that holds nothing but this run's keys.
        """
        by_run = defaultdict(list)
        for file in self.files():
            by_run[file.name.partition("-")[0]].append(file)
        for run, files in by_run.items():
            if run == self._run or all(map(self._is_covered, files)):
                for file in files:
                    file.delete(up_to=self.folder.parents[0])

    def _is_covered(self, file: Location) -> bool:
        covered = self._covered.get(file.parents[0].name)
        try:
            return covered is not None and covered.issuperset(_keys(_open(file)))
        except (OSError, KeyError, pa.ArrowException):
            return True  # a damaged checkpoint is of no use to any run


def _open(file: Location) -> pq.ParquetFile:
    return pq.ParquetFile(file.path, filesystem=file.filesystem, page_checksum_verification=True)


def _keys(table: pq.ParquetFile) -> list[str]:
    return list(table.read(["key"])["key"].to_pylist())


def _read(file: Location, wanted: set[str]) -> pa.Table | None:
    try:
        with _open(file) as table:
            hits = [key in wanted for key in _keys(table)]
            return table.read().filter(hits) if any(hits) else None
    except (OSError, KeyError, pa.ArrowException):
        return None  # the rows of a damaged file are computed again
