"""Correlates what each author's code is like with its findings: the table `correlations`."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from cqbench.core.terminal import progress
from cqbench.scoring.facts import METRICS
from cqbench.scoring.odc import ODC_HEADINGS
from cqbench.store.catalog import schema
from cqbench.store.database import Database
from cqbench.study.resampling import Resamples, SortedColumn, finite, interval_of

SIZE = "sample_nloc"  # what a partial correlation holds fixed
PREDICTORS = (SIZE, *METRICS, "naturalness")
OUTCOMES = ("defects_total", *ODC_HEADINGS, "vulns_total", "vulns_high_sev")
STRENGTHS, STRENGTH_LIMITS = ("negligible", "weak", "moderate", "strong"), (0.1, 0.3, 0.5)
_SAMPLES = "FROM correlation_samples WHERE model = ? AND language = ? ORDER BY task_id, sample"


def correlations(database: Database, models: Sequence[str], resamples: Resamples) -> pa.Table:
    """In one language. An author with no usable sample has no rows."""
    language, rows = resamples.language, []
    # The products are small. On a busy machine BLAS's threads make them ten times slower.
    with threadpool_limits(1), progress(f"Correlating in {language}", len(models)) as show:
        for done, model in enumerate(models, 1):
            if samples := database.query(_SAMPLES, [model, language]):
                own = {"model": model, "language": language}
                rows += [own | row for row in _correlate(samples, resamples)]
            show(done)
    return pa.Table.from_pylist(rows, schema("correlations"))


def strength(rho: float) -> str:
    return STRENGTHS[bisect_right(STRENGTH_LIMITS, abs(rho))]


def _correlate(samples: pa.Table, resamples: Resamples) -> list[dict[str, Any]]:
    """A row for every predictor and outcome, in which what is not known is left out."""
    rows = {
        (predictor, outcome): {"predictor": predictor, "outcome": outcome, "n": 0, "samples": 0}
        for predictor, outcome in product(PREDICTORS, OUTCOMES)
    }
    for predictors, known in _known_together(samples):
        names = list(dict.fromkeys([*predictors, *OUTCOMES, *[SIZE] * _is_whole(known, SIZE)]))
        tasks = resamples.numbers_of(known["task_id"])
        columns = [
            SortedColumn(known[name].to_numpy(), tasks, resamples.task_count) for name in names
        ]
        # The data as they are come first, as the resample that draws each task once.
        raw = np.concatenate(
            [_spearman(columns, tasks, np.ones((resamples.task_count, 1)))]
            + [_spearman(columns, tasks, weights) for weights in resamples.blocks(len(tasks))]
        )
        kinds = {"rho_raw": raw}
        if SIZE in names:
            kinds["rho_partial"] = _partial(raw, names.index(SIZE))
        sizes = {"n": len(np.unique(tasks)), "samples": len(tasks)}
        for predictor, outcome in product(predictors, OUTCOMES):
            row = rows[predictor, outcome]
            row |= sizes
            for kind, matrices in kinds.items():
                rho = matrices[:, names.index(predictor), names.index(outcome)]
                row[kind] = finite(rho[0])
                row[f"{kind}_lo"], row[f"{kind}_hi"] = interval_of(rho[1:], sizes["n"])
    return list(rows.values())


def _known_together(samples: pa.Table) -> list[tuple[list[str], pa.Table]]:
    """Groups of predictors, each with the samples that have them.

    Code that does not parse has no naturalness, and must still count for the other predictors.
    """
    if samples[SIZE].null_count < len(samples):
        samples = samples.filter(samples[SIZE].is_valid())
    whole = [name for name in PREDICTORS if _is_whole(samples, name)]
    others = [
        ([name], samples.filter(samples[name].is_valid()))
        for name in PREDICTORS
        if name not in whole
    ]
    return [(names, known) for names, known in [(whole, samples), *others] if names and known]


def _is_whole(samples: pa.Table, name: str) -> bool:
    return not samples[name].null_count


def _spearman(
    columns: Sequence[SortedColumn], tasks: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """For each resample, the correlations of all columns' ranks in it. NaN for a constant one."""
    ranks = np.empty((len(columns), weights.shape[1], len(tasks)))
    # A sample that is drawn k times counts k times in each product of two columns.
    scale = np.sqrt(weights.T.take(tasks, axis=1))
    for column, own in zip(columns, ranks, strict=True):
        counts = column.counts(weights)
        reached = counts.cumsum(axis=0)
        centered = reached - (counts + reached[-1]) / 2  # ties share their mean rank
        np.multiply(centered.T.take(column.places, axis=1), scale, out=own)
    products = ranks.transpose(1, 0, 2) @ ranks.transpose(1, 2, 0)
    lengths = np.sqrt(np.diagonal(products, axis1=1, axis2=2))
    with np.errstate(invalid="ignore"):
        return np.asarray(np.clip(products / (lengths[:, :, None] * lengths[:, None, :]), -1, 1))


def _partial(raw: np.ndarray, fixed: int) -> np.ndarray:
    """NaN for a column that has the ranks of the fixed one, since nothing of it is left."""
    shared = raw[:, fixed]
    left = 1 - shared**2
    spread = np.sqrt(np.where(left > 1e-12, left, np.nan))
    explained = shared[:, :, None] * shared[:, None, :]
    return np.asarray(np.clip((raw - explained) / (spread[:, :, None] * spread[:, None, :]), -1, 1))
