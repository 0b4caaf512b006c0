"""Compares one results file with others, paired by task, for `cqbench compare`."""

from collections.abc import Sequence

import pyarrow as pa

from cqbench.analyzers.protocols import PUBLISHED
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import tell
from cqbench.reporting.layout import Row
from cqbench.reporting.tables import csv_text
from cqbench.scoring.loose_results import open_results
from cqbench.scoring.statistics import resample_pairs
from cqbench.scoring.tables import RATES, TEST_RATES
from cqbench.store.database import Database

_SUBMISSION = "/submission"  # no file's stem can be this
_COLUMNS = [
    *("baseline", "language", "metric", "submission", "baseline_value"),
    *("delta", "ci_lo", "ci_hi", "n"),
]
_FILLER_COLUMNS = ["submission_filler", "baseline_filler"]
_COMPARISON = """
SELECT comparisons.* RENAME (model_filler AS submission_filler), protocol,
    resamples.ci_lo IS NULL AS has_no_spread
FROM comparisons JOIN resamples USING (model, baseline, language, metric) JOIN models USING (model)
WHERE language <> 'all'
ORDER BY list_position(?, baseline), language, list_position(?, metric)
"""
_UNPAIRED = """
SELECT task_id, any_value(model) AS model FROM gates WHERE model IN (?, ?)
GROUP BY task_id, language HAVING count(DISTINCT model) = 1 ORDER BY task_id
"""


def compare(submission: Location, baselines: Sequence[Location]) -> list[Row]:
    """A row per baseline, language and rate.

    A baseline's name, which seeds its intervals, is its stem.
    """
    named = {file.stem: file for file in baselines}
    if len(named) < len(baselines):
        raise InputError(
            "Two --baseline files have the same name. Rename one: the name tells their rows apart."
        )
    files = {_SUBMISSION: submission, **named}
    with open_results(files) as database:
        _require_same_tasks(database, files)
        _tell_about_scoring(database, files)
        database.override(
            pairs=pa.table({"model": [_SUBMISSION] * len(named), "baseline": list(named)})
        )
        database.register(resamples=resample_pairs(database))
        return database.rows(_COMPARISON, [list(named), [*RATES, *TEST_RATES]])


def comparison_csv(rows: list[Row]) -> str:
    """In the published layout, with two more columns if a file holds filler."""

    def as_written(row: Row) -> Row:
        # The published file gives a difference that is the same on every task as its own interval.
        if row["protocol"] == PUBLISHED.name and row["has_no_spread"] and row["metric"] in RATES:
            return row | {"ci_lo": row["delta"], "ci_hi": row["delta"]}
        return row

    has_filler = any(row[column] for row in rows for column in _FILLER_COLUMNS)
    return csv_text(_COLUMNS + _FILLER_COLUMNS * has_filler, map(as_written, rows))


def _require_same_tasks(database: Database, files: dict[str, Location]) -> None:
    faults = Faults()
    remedy = (
        "Both files must have the same tasks; `cqbench subset-results` cuts a file down to a "
        "tasks file."
    )
    for baseline in list(files)[1:]:
        for row in database.rows(_UNPAIRED, [_SUBMISSION, baseline]):
            other = baseline if row["model"] == _SUBMISSION else _SUBMISSION
            faults.add(
                files[other],
                f"no row for {quoted(row['task_id'])}, which {files[row['model']]} has",
                remedy,
            )
    faults.check()


def _tell_about_scoring(database: Database, files: dict[str, Location]) -> None:
    models = {row["model"]: row for row in database.rows("FROM models")}
    ours = models.pop(_SUBMISSION)
    unlike = [
        f"{files[name]} ({theirs['protocol']})"
        for name, theirs in models.items()
        if theirs["protocol"] != ours["protocol"]
        or (theirs["rule_set"] and ours["rule_set"] and theirs["rule_set"] != ours["rule_set"])
    ]
    if unlike:
        tell(
            f"Comparing across protocols or rule sets: {files[_SUBMISSION]} ({ours['protocol']}) "
            "was not "
            f"scored like {', '.join(unlike)}, so part of each difference may come from the "
            "scoring. "
            "To compare like with like, score the baselines' code afresh: `cqbench evaluate` on "
            "each, "
            "or `cqbench sweep --rescore-baselines`."
        )
    for row in database.rows("FROM rates WHERE language = 'all'"):
        for column, outcome in (("failed", "failed"), ("partial", "was partial")):
            if row[column]:
                tell(
                    f"{files[row['model']]}: the analysis {outcome} on {row[column]:,} rows, which "
                    "count as not clean."
                )
