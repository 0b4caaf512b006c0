"""The outcomes of NumPy's seeded `multinomial` and how often each occurs, for `statistics.py`.

NumPy draws one binomial for each category but the last. Where its mean is small, a binomial takes
one uniform number and inverts the distribution function. So with two or three categories, as with
one sample a task, the outcomes can be counted in the sorted uniform numbers, which all models
compared with one baseline share. That gives the same outcomes as drawing, several times faster.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cqbench.store.bootstrap import RESAMPLE_COUNT, generator

_LARGEST_MEAN = 30  # above it NumPy samples by rejection
_LARGEST_DRAW = 90  # ten standard deviations above that mean
_MARGIN = 1e-11  # nearer to a step of the distribution function, rounding could decide the draw

Tally = tuple[np.ndarray, np.ndarray]


def resampled_counts(counts: Sequence[int], seed_text: str) -> Tally:
    """A row of counts for each outcome, and how many of the resamples have it."""
    n = sum(counts)
    shares = np.array(counts) / n
    if len(counts) in (2, 3) and (tally := _count_outcomes(n, shares, seed_text)):
        return tally
    return generator(seed_text).multinomial(n, shares, RESAMPLE_COUNT), np.ones(RESAMPLE_COUNT, int)


def _count_outcomes(n: int, shares: np.ndarray, seed_text: str) -> Tally | None:
    """None where only drawing is sure to give NumPy's outcomes."""
    uniforms = _uniforms(seed_text, len(shares) - 1)
    if not (found := _count_binomials(uniforms[0], np.array([n]), shares[0])):
        return None
    _, first, times = found
    left = n - first
    if len(shares) == 2:
        return np.column_stack([first, left]), times
    if not left.all():  # NumPy then skips a uniform number, which shifts all later ones
        return None
    points = np.sort(np.repeat(np.arange(len(times)), times) + uniforms[1])
    if not (found := _count_binomials(points, left, shares[1] / (1 - shares[0]))):
        return None
    group, second, times = found
    return np.column_stack([first[group], second, left[group] - second]), times


@lru_cache(maxsize=32)
def _uniforms(seed_text: str, binomials: int) -> np.ndarray:
    """A row for each binomial and a column for each resample, in order of the first row."""
    uniforms = generator(seed_text).random((RESAMPLE_COUNT, binomials))
    return uniforms[np.argsort(uniforms[:, 0])].T.copy()


def _count_binomials(
    points: np.ndarray, trials: np.ndarray, chance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """The group, the successes and the frequency of each draw that occurs, in the points' order.

    A point is a uniform number plus its group, which is an index into `trials`. Points ascend.
    """
    rarer, most = min(chance, 1 - chance), trials.max()
    if rarer * most > _LARGEST_MEAN:
        return None
    hits = np.arange(min(most, _LARGEST_DRAW))
    factors = np.empty((len(trials), len(hits) + 1))
    factors[:, 0] = np.exp(trials * np.log1p(-rarer))
    factors[:, 1:] = (trials[:, None] - hits) * (rarer / (1 - rarer) / (hits + 1))
    steps = (factors.cumprod(axis=1).cumsum(axis=1) + np.arange(len(trials))[:, None]).ravel()
    below = points.searchsorted(steps - _MARGIN)
    if (below != points.searchsorted(steps + _MARGIN)).any():
        return None
    times = np.diff(below, prepend=0)
    [occurring] = times.nonzero()
    group, drawn = np.divmod(occurring, len(hits) + 1)
    return group, drawn if chance <= 0.5 else trials[group] - drawn, times[occurring]
