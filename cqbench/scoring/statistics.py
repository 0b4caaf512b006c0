"""Resamples tasks, for the intervals of rates and of paired differences."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa

from cqbench.scoring.tables import RESAMPLES
from cqbench.store.bootstrap import INTERVAL, RESAMPLE_COUNT, generator
from cqbench.store.database import Database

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


def resample(values: list[float], counts: list[int], seed_text: str) -> dict[str, Any]:
    """The mean of tasks that have these ascending values this often, with its 95% interval."""
    n = sum(counts)
    points = np.array(values)
    if len(values) == 1:
        means = np.full(RESAMPLE_COUNT, points[0])
    else:
        draws = generator(seed_text).multinomial(n, np.array(counts) / n, RESAMPLE_COUNT)
        means = np.einsum("ij,j->i", draws, points) / n
    ci_lo, ci_hi = np.quantile(means, INTERVAL)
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


def update_resamples(database: Database, added: list[str]) -> pa.Table:
    """The earlier resamples that still hold, and new ones for whatever involves an added model.

    `verdicts` and `models` are the store's after the commit, and `resamples` those before it.
    """
    involved = "list_has_any([model, baseline], ?::VARCHAR[])"
    kept = database.query(f"FROM resamples WHERE NOT {involved}", [added]).cast(RESAMPLES)
    database.override(pairs=database.query(f"FROM pairs WHERE {involved}", [added]))
    return pa.concat_tables([kept, resample_models(database, added), resample_pairs(database)])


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
