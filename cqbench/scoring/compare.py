"""Compares one results file with others, paired by task, for `cqbench compare`."""

from collections.abc import Sequence

import pyarrow as pa

from cqbench.core.errors import InputError
from cqbench.core.faults import Faults, quoted
from cqbench.core.locations import Location
from cqbench.core.terminal import tell
from cqbench.scoring.loose_results import open_results
from cqbench.scoring.statistics import resample_pairs
from cqbench.scoring.tables import RATES
from cqbench.store.database import Database

_SUBMISSION = "/submission"  # no file's stem can be this
_COMPARISON = """
SELECT baseline, language, metric, submission, baseline_value, delta, ci_lo, ci_hi, n
FROM comparisons WHERE language <> 'all'
ORDER BY list_position(?, baseline), language, list_position(?, metric)
"""
_UNPAIRED = """
SELECT task_id, any_value(model) AS model FROM gates WHERE model IN (?, ?)
GROUP BY task_id, language HAVING count(*) = 1 ORDER BY task_id
"""


def compare(submission: Location, baselines: Sequence[Location]) -> pa.Table:
    """The rows of `comparison.csv`. A baseline's name, which seeds its intervals, is its stem."""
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
        return database.query(_COMPARISON, [list(named), list(RATES)])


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
