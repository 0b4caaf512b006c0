"""Tests each pair of authors on each metric of the target function: the table `structure_tests`."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import stats

from cqbench.core.terminal import progress
from cqbench.scoring.facts import METRICS
from cqbench.store.catalog import schema
from cqbench.store.database import Database
from cqbench.study.resampling import Resamples, SortedColumn, finite, interval_of

TESTS = ("welch", "mann_whitney", "wilcoxon")
_TASKS = "FROM task_metrics WHERE model = ? AND language = ? ORDER BY task_id"
_DECIMALS = 7  # fewer than `task_metrics` keeps
_PERMUTED_UP_TO = 13  # differences; beyond that SciPy does not try every choice of signs

Row = dict[str, Any]
Pair = tuple[str, str]


def structure_tests(database: Database, models: Sequence[str], resamples: Resamples) -> pa.Table:
    """In one language. Of each pair, the earlier of `models` is the baseline."""
    language, rows = resamples.language, []
    tables = {model: own for model in models if (own := database.query(_TASKS, [model, language]))}
    tasks = {model: resamples.numbers_of(own["task_id"]) for model, own in tables.items()}
    pairs = [(model, baseline) for baseline, model in combinations(tables, 2)]
    with progress(f"Comparing structure in {language}", len(METRICS)) as show:
        for done, metric in enumerate(METRICS if pairs else (), 1):
            values = {model: own[metric].to_numpy() for model, own in tables.items()}
            columns = {
                model: SortedColumn(values[model], tasks[model], resamples.task_count)
                for model in tables
            }
            for (a, b), deltas in _resampled_deltas(columns, pairs, resamples).items():
                _, in_a, in_b = np.intersect1d(tasks[a], tasks[b], True, return_indices=True)
                row: Row = {"model": a, "baseline": b, "language": language, "metric": metric}
                row["ci_lo"], row["ci_hi"] = interval_of(deltas, min(len(tasks[a]), len(tasks[b])))
                row |= _unpaired(values[a], values[b]) | _paired(values[a][in_a] - values[b][in_b])
                rows.append(row)
            show(done)
    add_q_values(rows)
    return pa.Table.from_pylist(rows, schema("structure_tests"))


def cliffs_delta(u: Any, n: Any, baseline_n: Any) -> Any:
    return 2 * u / (n * baseline_n) - 1


def add_q_values(rows: Sequence[Row]) -> None:
    """Benjamini-Hochberg, for each test, over all the rows in which it could be made."""
    for test in TESTS:
        made = [row for row in rows if row.get(f"{test}_p") is not None]
        q_values = stats.false_discovery_control([row[f"{test}_p"] for row in made]) if made else []
        for row, q_value in zip(made, np.atleast_1d(q_values), strict=True):
            row[f"{test}_q"] = q_value


def _unpaired(a: np.ndarray, b: np.ndarray) -> Row:
    u, p_value = stats.mannwhitneyu(a, b)
    row = {"n": len(a), "baseline_n": len(b), "delta": cliffs_delta(u, len(a), len(b))}
    row["mann_whitney_u"] = u
    if np.ptp(np.concatenate([a, b])):
        row["mann_whitney_p"] = p_value
    if min(len(a), len(b)) > 1 and (np.ptp(a) or np.ptp(b)):
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Precision loss")  # where one side is constant
            row["welch_t"], row["welch_p"] = map(finite, stats.ttest_ind(a, b, equal_var=False))
    return row


def _paired(differences: np.ndarray) -> Row:
    # Differences of means, such as 4/3 - 1 and 7/3 - 2, must tie whatever their last digits.
    differences = differences.round(_DECIMALS)
    untied = differences[differences != 0]
    row: Row = {"pairs": len(differences), "untied": len(untied)}
    if len(untied):
        row["wilcoxon_w"], row["wilcoxon_p"] = _wilcoxon(untied)
        row["dominance"] = np.mean(untied > 0)
    return row


def _wilcoxon(differences: np.ndarray) -> tuple[float, float]:
    """As `stats.wilcoxon`, whose loop over permutations takes seconds for a few tied values."""
    if not 1 < len(differences) <= _PERMUTED_UP_TO:
        w, p_value = stats.wilcoxon(differences)
        return w, p_value
    ranks = np.copysign(stats.rankdata(np.abs(differences)), differences)
    test = stats.permutation_test([ranks], np.sum, permutation_type="samples", vectorized=True)
    return min(ranks[ranks > 0].sum(), np.abs(ranks[ranks < 0]).sum()), test.pvalue


def _resampled_deltas(
    columns: Mapping[str, SortedColumn], pairs: Sequence[Pair], resamples: Resamples
) -> dict[Pair, np.ndarray]:
    """U counts the baseline's values below each of the model's, and half of the equal ones."""
    bounds = {
        (a, b): [
            columns[b].distinct.searchsorted(columns[a].distinct, "left"),
            columns[b].distinct.searchsorted(columns[a].distinct, "right"),
        ]
        for a, b in pairs
    }
    deltas: dict[Pair, list[np.ndarray]] = {pair: [] for pair in pairs}
    for weights in resamples.blocks(resamples.task_count):
        counts = {model: column.counts(weights) for model, column in columns.items()}
        below = {
            model: np.cumulative_sum(own, axis=0, include_initial=True)
            for model, own in counts.items()
        }
        for a, b in pairs:
            u = sum(np.einsum("vr,vr->r", counts[a], below[b][at]) for at in bounds[a, b]) / 2
            with np.errstate(invalid="ignore"):  # a resample may draw no task of an author
                deltas[a, b].append(cliffs_delta(u, below[a][-1], below[b][-1]))
    return {pair: np.concatenate(parts) for pair, parts in deltas.items()}
