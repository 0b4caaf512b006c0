"""A store's `manifest.json`, which says what the store holds. Transactions write it last.

The store itself reads only the list of tables. Each job keeps a section of its own beside it.
"""

import json
import shlex
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.core.ownership import MANIFEST, VIEWS
from cqbench.store.migrations import migrated

FORMAT_VERSION = 3
VIEWS_OPENING = f"-- Open this store with: cd STORE && duckdb -init {VIEWS}"
PRIVATE = ".cqbench"  # the folder of the lock, and of the manifest's spare copy
SPARE_MANIFEST = f"{PRIVATE}/{MANIFEST}"

Section = TypeVar("Section", bound=BaseModel)


class LostManifestError(InputError):
    """A store has tables, and no manifest that can be read."""


class Manifest(BaseModel, extra="allow"):
    format_version: int = FORMAT_VERSION
    tables: dict[str, list[str]]  # by folder; each is the file TABLE.parquet there
    retired: dict[str, float] = {}  # the folders that a commit replaced, and when

    def section(self, kind: type[Section]) -> Section:
        try:
            return kind.model_validate(self.model_extra)
        except ValidationError as error:
            raise InputError(f"The store's {MANIFEST} is damaged: {error}") from None

    def files(self) -> dict[str, list[str]]:
        """Each table's files, relative to the store."""
        files: dict[str, list[str]] = {}
        for folder, tables in self.tables.items():
            for table in tables:
                files.setdefault(table, []).append(table_file(folder, table))
        return files

    def file_names(self) -> set[str]:
        return {name for names in self.files().values() for name in names}

    def files_in(self, store: Location, folder: str) -> dict[str, Location]:
        """One folder's files, by table."""
        return {table: store / table_file(folder, table) for table in self.tables[folder]}

    def as_json(self) -> bytes:
        return self.model_dump_json(indent=2).encode() + b"\n"


def table_file(folder: str, table: str) -> str:
    return f"{folder}/{table}.parquet"


def read_manifest(store: Location) -> Manifest | None:
    """In today's format, whichever it was written in. None if there has been no commit."""
    file = store / MANIFEST
    if not file.exists():
        _refuse_if_committed(store, f"{store} has lost its {MANIFEST}")
        return None
    try:
        content: Any = json.loads(file.read_bytes())
        if content["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{store} has format version {content['format_version']}, and this cqbench reads "
                f"up to {FORMAT_VERSION}. Upgrade cqbench."
            )
        return Manifest.model_validate(migrated(content))
    except (ValueError, LookupError, TypeError, AttributeError):
        _refuse_if_committed(store, f"{file} is damaged")
        raise InputError(
            f"{file} is not a store's manifest. Give --store another folder."
        ) from None


def require_manifest(store: Location) -> Manifest:
    if not (manifest := read_manifest(store)):
        raise InputError(
            f"{store} is not a store: it has no {MANIFEST}. `cqbench sweep` makes one."
        )
    return manifest


def _refuse_if_committed(store: Location, fault: str) -> None:
    """A commit writes the views and the spare after the manifest, so either shows a loss."""
    views = store / VIEWS
    has_views = views.exists() and views.read_bytes().startswith(VIEWS_OPENING.encode())
    if has_views or (store / SPARE_MANIFEST).exists():
        raise LostManifestError(
            f"{fault}. Its tables are untouched. To recover it, run: "
            f"cqbench store recover --store {shlex.quote(store.shown)}"
        ) from None
