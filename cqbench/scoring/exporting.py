"""Writes a results file, for `evaluate`, `store export` and the baselines of a new benchmark."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds

from cqbench.core.locations import Location
from cqbench.inputs.records import write_records
from cqbench.scoring.finding_keys import finding_macros
from cqbench.scoring.model_tables import model_files
from cqbench.store.database import view_statements
from cqbench.store.store import connect

_TASKS_AT_ONCE = 15_000
_LINES = """
SELECT encode(to_json(line) || chr(10)) FROM (
    SELECT struct_pack(*COLUMNS(* EXCLUDE ({left_out}))) AS line, position, task_id, sample
    FROM results
) ORDER BY position, task_id, sample
"""
# Under `published` a file has the published fields, and more only for tests that were run.
_LEFT_OUT = """
SELECT concat_ws(
    ', ',
    'model, position',
    CASE WHEN count(*) = count(DISTINCT task_id) THEN 'sample' END,
    CASE WHEN bool_and(protocol = 'published') THEN 'compiles, shape' END,
    CASE WHEN bool_and(protocol = 'published' AND passed IS NULL)
        THEN 'passed, test_outcome, test_error, clean_and_correct'
    END
) AS left_out
FROM verdicts
"""


def export_results(folder: Path, tasks: pa.Table, output: Location) -> None:
    """From one model's tables, in task order. Rows have `sample` only if a task has several."""
    write_records(output, _lines(folder, tasks))


def _lines(folder: Path, tasks: pa.Table) -> Iterator[bytes]:
    files = model_files(folder)
    verdicts, findings = ds.dataset(files["verdicts"]), ds.dataset(files["findings"])
    with connect(Location.of(folder), {}, "gates") as database:
        database.connection.execute(finding_macros() + view_statements("scoring/export"))
        database.register(verdicts=verdicts)
        query = _LINES.format(**database.rows(_LEFT_OUT)[0])
        for start in range(0, len(tasks), _TASKS_AT_ONCE):
            own = pc.field("task_id").isin(tasks["task_id"].slice(start, _TASKS_AT_ONCE))
            database.register(
                verdicts=verdicts.to_table(filter=own), findings=findings.to_table(filter=own)
            )
            for lines in database.connection.sql(query).to_arrow_reader(2000):
                yield from lines[0].to_pylist()
