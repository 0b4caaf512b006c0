"""A DuckDB connection with Arrow tables and views from `queries/`, for every job's SQL."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from graphlib import TopologicalSorter
from typing import Any, Self

import duckdb
import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.paths import QUERIES
from cqbench.core.scratch import Scratch

_READS = re.compile(r"\b(?:FROM|JOIN)\s+(\w+)")
# Scoring needs no network, so DuckDB must not go looking for extensions.
_SETTINGS: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "python_enable_replacements": False,
}


@cache
def view_statements(folder: str, only: tuple[str, ...] = ()) -> str:
    """SQL that creates a view from each file in the folder, each after those that it reads.

    Each takes milliseconds to create, so a caller that needs few may name them in `only`.
    """
    queries = {
        file.stem: file.read_text("utf-8") for file in sorted(QUERIES.glob(f"{folder}/*.sql"))
    }
    reads = {
        name: sorted(set(_READS.findall(query)) & set(queries) - {name})
        for name, query in queries.items()
    }
    needed = list(only or queries)
    for name in needed:
        needed += set(reads[name]).difference(needed)
    macros = (QUERIES / "macros.sql").read_text("utf-8")
    return f"{macros}\n" + "\n".join(
        f"CREATE OR REPLACE TEMP VIEW {name} AS\n{queries[name].rstrip()};\n"
        for name in TopologicalSorter(reads).static_order()
        if name in needed
    )


def require_readable_files(error: Exception) -> None:
    """Raise an InputError if a query failed because a stored file is damaged or missing."""
    if cause := re.search(r"reading the stream registered as '\w+' failed: (.*)", str(error)):
        raise InputError(
            f"A stored file cannot be read: {cause[1]}\nIf a later sweep has replaced it, open "
            "the store again. Otherwise, run the command that stored it again, with --overwrite."
        ) from None


class Database:
    def __init__(
        self, tables: Mapping[str, Any], *folders: str, only: tuple[str, ...] = ()
    ) -> None:
        self._spill = Scratch()  # where DuckDB puts what does not fit in memory
        self.connection = duckdb.connect(
            config={**_SETTINGS, "temp_directory": str(self._spill.path)}
        )
        self.connection.execute("SET enable_progress_bar = false")
        self.register(**tables)
        for folder in folders:
            self.connection.execute(view_statements(folder, only))

    def register(self, **tables: Any) -> None:
        """Put Arrow tables or datasets under these names, in place of what was there."""
        for name, table in tables.items():
            self.connection.register(name, table)

    def override(self, **tables: pa.Table) -> None:
        """Put Arrow tables in place of views."""
        for name in tables:
            self.connection.execute(f"DROP VIEW {name}")
        self.register(**tables)

    def query(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> pa.Table:
        try:
            return self.connection.sql(sql, params=parameters).to_arrow_table()
        except duckdb.Error as error:
            require_readable_files(error)
            raise

    def rows(
        self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()
    ) -> list[dict[str, Any]]:
        return list(self.query(sql, parameters).to_pylist())

    def close(self) -> None:
        self.connection.close()
        self._spill.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
