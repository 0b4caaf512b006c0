"""The tables and views of a store, as each job declares them in `queries/JOB/`.

Reading them from there lets the store hold every job's results without importing any job.
"""

from functools import cache

import duckdb
import pyarrow as pa

from cqbench.core.paths import QUERIES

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
