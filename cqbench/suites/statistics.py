"""Resamples problems, for the intervals of the view `suite_estimates`."""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa

from cqbench.store.bootstrap import INTERVAL, RESAMPLE_COUNT, generator
from cqbench.store.catalog import schema
from cqbench.store.database import Database

_DRAWS_AT_ONCE = 2_000_000
_METRICS_AT_ONCE = 256
_PROBLEMS = """
WITH by_metric AS (
    SELECT job, model, suite_model, library, perturbation_type, metric,
        list(hits ORDER BY instance_id) AS hits, list(total ORDER BY instance_id) AS totals
    FROM problem_scores JOIN problem_groups USING (instance_id) GROUP BY ALL
)
SELECT job, model, suite_model, library, perturbation_type, list(metric ORDER BY metric) AS metrics,
    list(hits ORDER BY metric) AS hits, list(totals ORDER BY metric) AS totals
FROM by_metric GROUP BY ALL ORDER BY ALL
"""


def resample_problems(database: Database) -> pa.Table:
    """An interval for every row of `suite_estimates`. A problem is drawn with all its samples."""
    rows = []
    for group in database.rows(_PROBLEMS):
        hits, totals = np.array(group["hits"]), np.array(group["totals"])
        seed_text = f"{group['library']}:{group['perturbation_type']}"
        for start in range(0, len(hits), _METRICS_AT_ONCE):
            some = slice(start, start + _METRICS_AT_ONCE)
            bounds = _ratio_intervals(hits[some], totals[some], seed_text)
            rows += [
                group | {"metric": metric, "ci_lo": low, "ci_hi": high, "problems": hits.shape[1]}
                for metric, (low, high) in zip(group["metrics"][some], bounds, strict=True)
            ]
    return pa.Table.from_pylist(rows, schema("suite_intervals"))


def _ratio_intervals(hits: np.ndarray, totals: np.ndarray, seed_text: str) -> Any:
    """Each array has a row for each metric and a column for each problem."""
    draws, n = generator(seed_text), hits.shape[1]
    step = max(_DRAWS_AT_ONCE // n, 1)
    ratios = []
    for done in range(0, RESAMPLE_COUNT, step):
        size = min(step, RESAMPLE_COUNT - done)
        drawn = draws.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n).astype(float)
        below = times @ totals.T
        ratios.append(times @ hits.T / np.where(below, below, np.nan))
    with warnings.catch_warnings(action="ignore"):  # a metric with nothing to count has no interval
        bounds = np.nanquantile(np.concatenate(ratios), INTERVAL, axis=0).T
    bounds = bounds.round(12)  # the last digits depend on the machine's matrix product
    return np.where(bounds[:, :1] < bounds[:, 1:], bounds, np.array(None)).tolist()
