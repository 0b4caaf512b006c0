"""A store's `manifest.json`, which says what the store holds. Transactions write it last.

The store itself reads only the list of tables. Each job keeps a section of its own beside it.
"""

import json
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


def table_file(folder: str, table: str) -> str:
    return f"{folder}/{table}.parquet"


def read_manifest(store: Location) -> Manifest | None:
    """In today's format, whichever it was written in. None if there has been no commit."""
    file = store / MANIFEST
    if not file.exists():
        if (store / SPARE_MANIFEST).exists() or _has_committed_views(store):
            raise InputError(f"{store} has lost its {MANIFEST}. {_recovery(store)}")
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
        if _has_committed_views(store):
            raise InputError(f"{file} is damaged. {_recovery(store)}") from None
        raise InputError(
            f"{file} is not a store's manifest. Give --store another folder."
        ) from None


def _has_committed_views(store: Location) -> bool:
    """Whether a commit wrote the folder's `views.sql`, in which case a manifest must exist too."""
    file = store / VIEWS
    return file.exists() and file.read_bytes().startswith(VIEWS_OPENING.encode())


def _recovery(store: Location) -> str:
    if (store / SPARE_MANIFEST).exists():
        return (
            f"Its tables are untouched. To recover it, copy {store / SPARE_MANIFEST} to "
            f"{store / MANIFEST}."
        )
    return (
        f"Its tables are untouched, and `duckdb -init {VIEWS}` in that folder still reads them. "
        f"To recover it, restore {MANIFEST} from a backup, or score into a new --store."
    )
