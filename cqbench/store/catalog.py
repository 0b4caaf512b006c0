"""The tables and views of a store, as each job declares them in `queries/JOB/`.

Reading them from there lets the store hold every job's results without importing any job.
"""

from collections.abc import Mapping, Sequence
from functools import cache

import duckdb
import pyarrow as pa

from cqbench.core.paths import QUERIES
from cqbench.store.database import view_statements
from cqbench.store.manifest import VIEWS_OPENING

VIEWS = "*/views"


@cache
def schemas() -> dict[str, pa.Schema]:
    """The schema of every stored table, by name."""
    files = sorted(QUERIES.glob("*/tables/*.sql"))
    with duckdb.connect() as connection:
        connection.execute("".join(file.read_text("utf-8") for file in files))
        return {file.stem: connection.table(file.stem).to_arrow_table().schema for file in files}


def schema(table: str) -> pa.Schema:
    return schemas()[table]


def conformed(table: str, rows: pa.Table) -> pa.Table:
    """The rows with just that table's columns, in its types."""
    return rows.select(schema(table).names).cast(schema(table))


def views_sql(files: Mapping[str, Sequence[str]]) -> str:
    """SQL that gives stock DuckDB every table and view over these files."""
    statements = []
    with duckdb.connect() as connection:
        for table, columns in schemas().items():
            empty = connection.from_arrow(columns.empty_table())
            typed = zip(empty.columns, empty.types, strict=True)
            # The declared columns come first, since files of an earlier format may lack some.
            source = "SELECT " + ", ".join(f'NULL::{kind} AS "{name}"' for name, kind in typed)
            source += " WHERE false"
            if names := files.get(table):
                options = "hive_partitioning = false, union_by_name = true"
                source += f"\nUNION ALL BY NAME FROM read_parquet({list(names)!r}, {options})"
            statements.append(f"CREATE OR REPLACE TEMP VIEW {table} AS\n{source};\n")
    return "\n".join([VIEWS_OPENING, *statements, view_statements(VIEWS)])
