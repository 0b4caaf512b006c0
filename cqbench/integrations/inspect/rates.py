"""Asks the view `rates` about Inspect's scores, for the metric `cqbench/rates`."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from inspect_ai.scorer import SampleScore

from cqbench.core.paths import QUERIES
from cqbench.scoring.tables import VERDICTS
from cqbench.store.database import Database

# The columns of `rates` that a Verdict's fields decide.
_RATES = (
    "clean_strict_at_1",
    "strict_nontrivial_rate",
    "defect_free_rate",
    "vulnerability_free_rate",
    "high_severity_free_rate",
)
_COUNTS = ("not_submitted", "cut_off", "failed", "partial")
_VIEWS = ("gates", "task_rates", "rates")
_NO_ANSWER = {
    "submitted": False,
    "strict_nontrivial": False,
    "static_analysis_status": "ok",
    "defects_total": 0,
    "vulns_total": 0,
    "vulns_high_sev": 0,
}


def rates_of(scores: Sequence[SampleScore]) -> dict[str, float]:
    """The pooled rates and counts under their own names, then each language's rates."""
    verdicts = [each.score.metadata for each in scores if each.score.metadata]
    if not verdicts:
        return {}
    table = pa.Table.from_pylist([*verdicts, *_unanswered(verdicts)], VERDICTS)
    with Database({"verdicts": table}) as database:
        for view in _VIEWS:
            query = (QUERIES / f"scoring/views/{view}.sql").read_text("utf-8")
            database.connection.execute(f"CREATE TEMP VIEW {view} AS {query}")
        pooled, *languages = database.rows("FROM rates ORDER BY language <> 'all', language")
    return {name: pooled[name] for name in (*_RATES, *_COUNTS)} | {
        f"{row['language']}/{name}": row[name] for row in languages for name in _RATES
    }


def _unanswered(verdicts: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A sweep counts a task that was not run, as under `--limit`, as one empty sample."""
    for language, count in verdicts[0]["task_counts"].items():
        answered = {each["task_id"] for each in verdicts if each["language"] == language}
        for number in range(len(answered), count):
            yield {"task_id": f"unanswered {number}", "language": language, **_NO_ANSWER}
