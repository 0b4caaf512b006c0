"""The seeded bootstrap, by task or by problem: the one statistic that is not in SQL."""

import hashlib
import warnings
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from cqbench.store.database import Database
from cqbench.store.schemas import RESAMPLES
from cqbench.store.suite_schemas import SUITE_INTERVALS

RESAMPLE_COUNT = 10_000
_SEED = 2025
_INTERVAL = (0.025, 0.975)
_DRAWS_AT_ONCE = 2_000_000
_METRICS_AT_ONCE = 256

_PAIRS = """
SELECT model, baseline, language, metric,
    list(difference ORDER BY difference) AS values, list(tasks ORDER BY difference) AS counts
FROM paired_differences GROUP BY ALL
"""
_SINGLES = """
SELECT model, NULL::VARCHAR AS baseline, language, metric,
    list(share ORDER BY share) AS values, list(tasks ORDER BY share) AS counts
FROM task_shares WHERE model IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL
"""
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


def _generator(seed_text: str) -> np.random.Generator:
    seed = int.from_bytes(hashlib.sha256(f"{_SEED}:{seed_text}".encode()).digest()[:8], "big")
    return np.random.default_rng(seed)


def resample(values: list[float], counts: list[int], seed_text: str) -> dict[str, Any]:
    """The mean of tasks that have these ascending values this often, with its 95% interval."""
    n = sum(counts)
    points = np.array(values)
    if len(values) == 1:
        means = np.full(RESAMPLE_COUNT, points[0])
    else:
        draws = _generator(seed_text).multinomial(n, np.array(counts) / n, RESAMPLE_COUNT)
        means = np.einsum("ij,j->i", draws, points) / n
    ci_lo, ci_hi = np.quantile(means, _INTERVAL)
    signs = np.round(means, 10)  # thirds that cancel leave a trace in the last digits
    tail = min(np.count_nonzero(signs <= 0), np.count_nonzero(signs >= 0))
    p_value = min(1.0, 2 * (tail + 1) / (RESAMPLE_COUNT + 1))
    return {
        "n": n,
        "mean": np.dot(points, counts) / n,
        "ci_lo": ci_lo,
        "ci_hi": ci_hi,
        "p_value": p_value,
    }


def resample_pairs(database: Database) -> pa.Table:
    """For every row of the view `pairs`."""
    return _resample_each(database.rows(_PAIRS))


def resample_models(database: Database, models: list[str]) -> pa.Table:
    """Each of these models by itself, for the intervals of its rates."""
    return _resample_each(database.rows(_SINGLES, [models]))


def _resample_each(groups: list[dict[str, Any]]) -> pa.Table:
    def one(group: dict[str, Any]) -> dict[str, Any]:
        is_pair = group["baseline"] is not None
        seed_text = (
            f"{group['baseline' if is_pair else 'model']}:{group['language']}:{group['metric']}"
        )
        result = group | resample(group["values"], group["counts"], seed_text)
        return result if is_pair else result | {"p_value": None}

    with ThreadPoolExecutor() as threads:
        return pa.Table.from_pylist(list(threads.map(one, groups)), RESAMPLES)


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
                group | {"metric": metric, "ci_lo": low, "ci_hi": high}
                for metric, (low, high) in zip(group["metrics"][some], bounds, strict=True)
            ]
    return pa.Table.from_pylist(rows, SUITE_INTERVALS)


def _ratio_intervals(hits: np.ndarray, totals: np.ndarray, seed_text: str) -> Any:
    """Each array has a row for each metric and a column for each problem."""
    generator, n = _generator(seed_text), hits.shape[1]
    step = max(_DRAWS_AT_ONCE // n, 1)
    ratios = []
    for done in range(0, RESAMPLE_COUNT, step):
        size = min(step, RESAMPLE_COUNT - done)
        drawn = generator.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        times = np.bincount(drawn.ravel(), minlength=size * n).reshape(size, n).astype(float)
        below = times @ totals.T
        ratios.append(times @ hits.T / np.where(below, below, np.nan))
    with warnings.catch_warnings(action="ignore"):  # a metric with nothing to count has no interval
        bounds = np.nanquantile(np.concatenate(ratios), _INTERVAL, axis=0).T
    # Rounded, since the last digits depend on the machine's matrix product.
    return np.where(np.isnan(bounds), np.array(None), bounds.round(12)).tolist()
