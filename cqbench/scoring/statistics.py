"""Resamples tasks, for the intervals of rates and of paired differences.

A store's commit, `compare` and the report call it; the view `comparisons` makes the p-values.
"""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cqbench.scoring.multinomial import resampled_counts
from cqbench.scoring.tables import RESAMPLES
from cqbench.store.bootstrap import INTERVAL, RESAMPLE_COUNT
from cqbench.store.database import Database

_PAIRS = """
SELECT * RENAME (differences AS values), concat_ws(':', baseline, language, metric) AS seed_text
FROM differences_between('pairs', 'task_rates')
"""
_SINGLES = """
SELECT model, language, metric, concat_ws(':', model, language, metric) AS seed_text,
    list(share ORDER BY share) AS values, list(tasks ORDER BY share) AS counts
FROM task_shares WHERE model IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL
"""
_INVOLVED = "list_has_any([model, baseline], ?::VARCHAR[])"

_Input = tuple[tuple[float, ...], tuple[int, ...], str]  # the arguments of `resample`


class Estimate(NamedTuple):
    n: int
    mean: float
    ci_lo: float | None  # None if the resamples show no spread; see the view `intervals`
    ci_hi: float | None
    p_value: float


def resample(values: Sequence[float], counts: Sequence[int], seed_text: str) -> Estimate:
    """The mean of tasks that have these ascending values this often, with its 95% interval."""
    n = sum(counts)
    points = np.array(values)
    if len(values) == 1:
        means = np.full(RESAMPLE_COUNT, points[0])
    else:
        outcomes, times = resampled_counts(counts, seed_text)
        means = np.repeat(np.einsum("ij,j->i", outcomes, points) / n, times)
    ci_lo, ci_hi = np.quantile(means, INTERVAL) if len(values) > 1 else (None, None)
    signs = np.round(means, 10)  # so that floating-point error cannot give a zero a sign
    tail = min(np.count_nonzero(signs <= 0), np.count_nonzero(signs >= 0))
    p_value = min(1.0, 2 * (tail + 1) / (RESAMPLE_COUNT + 1))
    return Estimate(n, np.dot(points, counts) / n, ci_lo, ci_hi, float(p_value))


def update_resamples(database: Database, added: list[str]) -> pa.Table:
    """The earlier resamples that still hold, and new ones for whatever involves an added model.

    `verdicts` and `models` are the store's after the commit, and `resamples` those before it.
    """
    database.override(
        task_rates=database.query("FROM task_rates"),  # so that the verdicts are read once
        pairs=database.query(f"FROM pairs WHERE {_INVOLVED}", [added]),
    )
    kept = database.query(f"FROM counted_resamples WHERE NOT {_INVOLVED}", [added])
    return pa.concat_tables(
        [kept.cast(RESAMPLES), resample_models(database, added), resample_pairs(database)]
    )


def resample_pairs(database: Database) -> pa.Table:
    """For every row of the view `pairs`."""
    return _as_resamples(_with_estimates(database.query(_PAIRS)))


def resample_models(database: Database, models: list[str]) -> pa.Table:
    """Each of these models by itself, for the intervals of its rates."""
    groups = _with_estimates(database.query(_SINGLES, [models]))
    return _as_resamples(groups.drop_columns("p_value"))


def _with_estimates(groups: pa.Table) -> pa.Table:
    """Groups with the same values, counts and seed are resampled once."""
    values, counts, seeds = groups.select(["values", "counts", "seed_text"]).to_pydict().values()
    inputs = list(zip(map(tuple, values), map(tuple, counts), seeds, strict=True))
    by_seed: dict[str, set[_Input]] = defaultdict(set)
    for each in inputs:
        by_seed[each[2]].add(each)

    def resample_all(alike: set[_Input]) -> dict[_Input, Estimate]:
        return {each: resample(*each) for each in alike}

    # One thread takes all groups of a seed, since they share its uniform numbers.
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        parts = threads.map(resample_all, by_seed.values())
        found = {each: estimate for part in parts for each, estimate in part.items()}
    for name in Estimate._fields:
        column = [getattr(found[each], name) for each in inputs]
        groups = groups.append_column(name, pa.array(column, RESAMPLES.field(name).type))
    return groups


def _as_resamples(rows: pa.Table) -> pa.Table:
    columns = [
        rows[field.name] if field.name in rows.column_names else pa.nulls(len(rows), field.type)
        for field in RESAMPLES
    ]
    return pa.table(columns, schema=RESAMPLES)
