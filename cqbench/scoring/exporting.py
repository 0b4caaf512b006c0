"""Writes a results file."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from cqbench.core.locations import Location
from cqbench.store.database import view_statements
from cqbench.store.store import connect

_TASKS_AT_ONCE = 15_000
_LINES = """
SELECT to_json(line) || chr(10) FROM (
    SELECT struct_pack(*COLUMNS(* EXCLUDE (model, position, sample))) AS line, position FROM results
) ORDER BY position
"""


def export_results(folder: Path, tasks: pa.Table, output: Location) -> None:
    """One line a task, in task order, from the tables of one model with one sample a task."""
    verdicts, findings = (
        ds.dataset(folder / f"{table}.parquet") for table in ("verdicts", "findings")
    )
    with connect(Location.of(folder), {}) as database, output.create() as file:
        database.connection.execute(view_statements("scoring/export"))
        for start in range(0, len(tasks), _TASKS_AT_ONCE):
            own = pc.field("task_id").isin(tasks["task_id"].slice(start, _TASKS_AT_ONCE))
            in_range = (pc.field("position") >= start) & (
                pc.field("position") < start + _TASKS_AT_ONCE
            )
            database.register(
                verdicts=verdicts.to_table(filter=in_range), findings=findings.to_table(filter=own)
            )
            for lines in database.connection.sql(_LINES).to_arrow_reader(2000):
                file.write("".join(lines[0].to_pylist()).encode())
