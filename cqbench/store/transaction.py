"""The one way to change a store: it owns the lock, conflicts, checkpoints and the commit.

Tables are immutable files in folders of random names. They count once the manifest lists them, so
a kill at any point leaves the store as it was before the commit or as it is after it.
`scoring.storing` and `suites.storing` write through it, as do `submit` and `cqbench store`.
"""

import fcntl
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import TypeAlias, TypeVar

import pyarrow as pa
from pydantic import BaseModel

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location
from cqbench.core.ownership import (
    ANY_CONTENT,
    MANIFEST,
    STORE,
    VIEWS,
    OwnedFolder,
    folder_lock,
    owned_folders,
    require_writable,
)
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Checkpoints
from cqbench.store import catalog
from cqbench.store.database import Database
from cqbench.store.files import damaged_folders, write_table
from cqbench.store.lock import writer_lock
from cqbench.store.manifest import (
    PRIVATE,
    SPARE_MANIFEST,
    Manifest,
    read_manifest,
    table_file,
)
from cqbench.store.store import DATA, connect

# A reader on S3 can hold no lock, so replaced tables stay there this long.
_S3_READER_SECONDS = 7 * 86_400

Item = TypeVar("Item")
# A table's rows, whole or in batches, or a Parquet file that holds them.
Content: TypeAlias = pa.Table | Iterator[pa.Table] | Path | Location


class Status(Enum):
    """How a result that a command wants relates to what the store holds under its name."""

    UP_TO_DATE = auto()
    TO_DO = auto()  # it is absent, incomplete or stale, so computing it loses nothing


@dataclass(frozen=True)
class Conflict:
    """The store holds something else under that name, which only --overwrite replaces."""

    place: str
    fault: str
    remedy: str = "Add --overwrite to replace it, or rename it: NAME=PATH, or generate's --name."


def check_store(store: Location) -> Manifest:
    """The store's manifest, empty if it is new. Refuses a folder that holds anything else."""
    require_writable(store)
    store.require_no_file("--store")
    if manifest := read_manifest(store):
        return manifest
    # Names that start with PRIVATE are cqbench's own: the lock's folder and the ownership records.
    # List before looking for the record, since another run may be creating the store right now.
    others = store.files(lambda entry: entry.name.startswith(PRIVATE))
    if others and not OwnedFolder(store, STORE).record_file.exists():
        raise InputError(f"{store} holds other files. Give --store a new or empty folder.")
    return Manifest(tables={})


@contextmanager
def transaction(store: Location) -> Iterator["Transaction"]:
    """Wait for any other writer. Nothing changes for readers until `commit`."""
    check_store(store)
    with writer_lock(store) as confirm_lock, Scratch() as scratch:
        yield Transaction(store, scratch, confirm_lock)


class Transaction:
    def __init__(self, store: Location, scratch: Path, confirm_lock: Callable[[], None]) -> None:
        self.store = store
        self.scratch = scratch
        self.manifest = check_store(store)  # includes the uncommitted changes
        self.checkpoints = Checkpoints(store / "unfinished")
        self._confirm_lock = confirm_lock  # on S3, raises if another writer has taken over
        self._committed = self.manifest.model_copy(deep=True)  # as readers see it
        self._owned = OwnedFolder(store, STORE)
        # A store of an earlier format has no record, but its manifest names its files.
        self._owned.record(dict.fromkeys(self.manifest.file_names(), ANY_CONTENT))
        if (store / MANIFEST).exists():
            # A kill just after the last commit can leave the views and the spare manifest behind.
            spare = store / SPARE_MANIFEST
            is_current = spare.exists() and spare.read_bytes() == self._committed.as_json()
            if not (is_current and (store / VIEWS).exists()):
                self._write_views_and_spare()
        else:
            # The first commit writes the views, and must not replace a user's file of that name.
            self._owned.require_replaceable([VIEWS], "Move it out of the store.")

    @cached_property
    def damaged(self) -> set[str]:
        """The committed folders in which a table is missing or cut short."""
        return damaged_folders(self.store, self._committed)

    def choose(
        self,
        wanted: Iterable[Item],
        status_of: Callable[[Item], Status | Conflict],
        *,
        overwrite: bool,
        noun: str,
    ) -> list[Item]:
        """Which of these results to compute. Only `overwrite` may lose what the store holds."""
        faults, chosen, up_to_date = Faults(), [], 0
        for item in wanted:
            found = Status.TO_DO if overwrite else status_of(item)
            if found is Status.TO_DO:
                chosen.append(item)
            elif isinstance(found, Conflict):
                faults.add(found.place, f"the store has {found.fault}", found.remedy)
            else:
                up_to_date += 1
        faults.check()
        if up_to_date:
            tell(f"Already in the store: {counted(up_to_date, noun)}.")
        return chosen

    def add(self, tables: Mapping[str, Content]) -> str:
        """Write tables, or copy their Parquet files, into a new folder. Returns its name."""
        folder = f"{DATA}/{secrets.token_hex(8)}"  # never a model's name, which could be anything
        self._owned.record({table_file(folder, table): ANY_CONTENT for table in tables})
        for table, rows in tables.items():
            file = self.store / table_file(folder, table)
            if isinstance(rows, Path | Location):
                file.copy_from(rows)
            else:
                write_table(file, table, [rows] if isinstance(rows, pa.Table) else rows)
        self.manifest.tables[folder] = list(tables)
        return folder

    def drop(self, folder: str) -> None:
        """Take a folder's tables out of the store. Its files are deleted by a later commit."""
        if self.manifest.tables.pop(folder, None):
            self.manifest.retired[folder] = round(time.time())

    def connect(self, **tables: pa.Table) -> Database:
        """The store's views with this transaction's changes, and with these tables replaced."""
        return connect(self.store, self.manifest.files(), **tables)

    def commit(self, *sections: BaseModel) -> None:
        """Save the changes, with the jobs' sections of the manifest that describe them."""
        self._confirm_lock()
        self.delete_unused_files()
        fields = self.manifest.model_dump()
        for section in sections:
            fields |= section.model_dump()
        self._publish(Manifest.model_validate(fields))
        self.checkpoints.release()

    def files_to_upload(self) -> list[str]:
        """The files that `submit` uploads, so that a job on a cluster has a copy of the store."""
        unfinished = [file.relative_to(self.store) for file in self.checkpoints.files()]
        committed = [MANIFEST, *self.manifest.file_names()] if self.manifest.tables else []
        return [self._owned.record_file.name, *committed, *unfinished]

    def apply_remote_changes(self, copy: Location, removed: Iterable[str]) -> None:
        """Apply what a job on a cluster did to its copy of the store, for `submit`.

        `copy` holds the files that the job wrote, and `removed` names those that it deleted. Of
        those, only checkpoints are deleted here; replaced tables wait for a later commit.
        """
        for file in Checkpoints(copy / "unfinished").files():
            (self.store / file.relative_to(copy)).copy_from(Path(file.path))
        if (copy / MANIFEST).exists() and (manifest := read_manifest(copy)):
            self.delete_unused_files()
            added = manifest.file_names() - self.manifest.file_names()
            self._owned.record(dict.fromkeys(added, ANY_CONTENT))
            for name in added:
                (self.store / name).copy_from(Path((copy / name).path))
            manifest.retired = self.manifest.retired | manifest.retired
            self._publish(manifest)
        for exported in owned_folders(copy):  # such as the copies of a suite's verdicts
            files = {name: Path((copy / name).path) for name in exported.names()}
            if exported.purpose != STORE:
                OwnedFolder(self.store, exported.purpose).write(files, "Move it out of the store.")
        removed_names = set(removed)
        for file in self.checkpoints.files():
            if file.relative_to(self.store) in removed_names:
                file.delete(up_to=self.store)

    def _publish(self, manifest: Manifest) -> None:
        self._confirm_lock()
        (self.store / MANIFEST).write_bytes(manifest.as_json())
        self.manifest, self._committed = manifest, manifest.model_copy(deep=True)
        self._write_views_and_spare()

    def _write_views_and_spare(self) -> None:
        (self.store / VIEWS).write_bytes(catalog.views_sql(self._committed.files()).encode())
        (self.store / SPARE_MANIFEST).write_bytes(self._committed.as_json())

    def delete_unused_files(self) -> None:
        """Delete the tables that a killed run left, and replaced ones that nobody is reading."""
        retired = self._committed.retired
        kept = {*self._committed.tables, *self.manifest.tables}
        kept |= {folder for folder, when in retired.items() if self._may_be_read(when)}
        self._owned.remove(n for n in self._owned.names() if n.rpartition("/")[0] not in kept)
        for folder in retired.keys() - kept:
            self.manifest.retired.pop(folder, None)

    def _may_be_read(self, retired_at: float) -> bool:
        if not self.store.is_local:
            return time.time() - retired_at < _S3_READER_SECONDS
        try:
            with folder_lock(self.store / DATA, fcntl.LOCK_EX | fcntl.LOCK_NB):
                return False
        except OSError:  # an open `Store` holds a shared lock
            return True
