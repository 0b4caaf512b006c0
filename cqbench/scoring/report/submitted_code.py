"""Finds the code behind a results file in its predictions, for `report --predictions`."""

from collections.abc import Sequence

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.terminal import counted, tell
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import Source
from cqbench.scoring.predictions import Predictions, Target
from cqbench.store.database import Database

# Results do not name the target. Any function's name serves to pick a block of a raw reply.
_TARGETS = """
SELECT task_id, language, coalesce(complexity.function_names[1], '') AS name FROM verdicts
"""
# Results have no digest of the code, so a prediction is matched to its row by its tokens.
_MATCHED = """
SELECT
    model, task_id, sample, code,
    code IS NOT NULL AND coalesce(list_bool_and([token IN code FOR token IN lexical_tokens]), true)
        AS matches
FROM verdicts LEFT JOIN predicted USING (task_id, sample)
WHERE defects_total > 0 OR vulns_total > 0
ORDER BY position
"""
_SAMPLES = "FROM samples UNION ALL BY NAME FROM matched WHERE matches"  # with all its columns
_PREDICTED = pa.schema({"task_id": pa.string(), "sample": pa.int32(), "code": pa.string()})


def attach_code(database: Database, sources: Sequence[Source], columns: Columns) -> None:
    """Fill `samples`, for the one model's samples that have findings."""
    targets = {
        row["task_id"]: Target(position, row["language"], row["name"])
        for position, row in enumerate(database.rows(_TARGETS))
    }
    one_each = not database.rows("SELECT 1 FROM verdicts WHERE sample > 0 LIMIT 1")
    samples = Predictions(sources, targets, columns, None, one_each=one_each)
    rows = [sample._asdict() for _, sample in samples]
    database.register(predicted=pa.Table.from_pylist(rows, _PREDICTED))
    database.register(matched=(matched := database.query(_MATCHED)))
    if others := database.rows("SELECT task_id FROM matched WHERE NOT matches"):
        trouble = (
            f"--predictions does not have the code that was scored for {len(others):,} of the "
            f"{counted(len(matched), 'task')} with findings, such as {quoted(others[0]['task_id'])}"
        )
        if 2 * len(others) > len(matched):
            raise InputError(f"{trouble}. Name the file that these results came from.")
        tell(f"{trouble}. Their findings are listed without code.")
    database.register(samples=database.query(_SAMPLES))
