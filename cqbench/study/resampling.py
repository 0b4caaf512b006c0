"""The bootstrap over tasks, for `structure` and `correlations`.

A resample is a weight for each task: how often it was drawn. Values are sorted once, so that their
ranks in any resample are a running sum of weights, and a resample takes linear time.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from cqbench.store.bootstrap import INTERVAL, generator

RESAMPLES = 1000
MIN_TASKS = 10  # for an interval; on four or five, one in ten excludes zero by chance
_VALUES_AT_ONCE = 150_000  # of one column, over all the resamples of a block

Interval = tuple[float, float] | tuple[None, None]


class Resamples:
    """Those of one language. All authors and samples of a task are drawn together."""

    def __init__(self, language: str, task_ids: pa.ChunkedArray) -> None:
        self.language = language
        self._task_ids = task_ids.unique().sort()
        self.task_count = count = len(self._task_ids)
        draw = generator(f"study:{language}")
        self._weights = np.empty((RESAMPLES, count), np.uint8)
        for weights in self._weights:
            weights[:] = np.bincount(draw.integers(count, size=count), minlength=count)

    def numbers_of(self, task_ids: pa.ChunkedArray) -> np.ndarray:
        """Each task's row in the weights."""
        return np.asarray(pc.index_in(task_ids, self._task_ids))

    def blocks(self, values: int) -> Iterator[np.ndarray]:
        """Weights with a row a task and a column a resample, few enough for this many values."""
        size = max(1, _VALUES_AT_ONCE // max(values, self.task_count))
        for start in range(0, RESAMPLES, size):
            yield self._weights[start : start + size].T.astype(float, order="C")


class SortedColumn:
    def __init__(self, values: np.ndarray, tasks: np.ndarray, task_count: int) -> None:
        """`tasks` has the number of each value's task."""
        self.distinct, self.places = np.unique(values, return_inverse=True)
        shape = len(self.distinct), task_count
        self._occurrences = sparse.csr_array((np.ones(len(values)), (self.places, tasks)), shape)

    def counts(self, weights: np.ndarray) -> np.ndarray:
        """How often each distinct value, in ascending order, occurs in each resample."""
        return np.asarray(self._occurrences @ weights)


def interval_of(estimates: np.ndarray, tasks: int) -> Interval:
    """None on too few tasks, with no spread, or if the undefined resamples could fill a tail."""
    defined = estimates[np.isfinite(estimates)]
    if tasks < MIN_TASKS or len(defined) < (1 - INTERVAL[0]) * len(estimates):
        return None, None
    low, high = np.quantile(defined, INTERVAL)
    return (low, high) if high - low > 1e-9 else (None, None)


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
