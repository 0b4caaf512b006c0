"""Interpolated modified Kneser-Ney models of one author's code, one for each fold left out.

`naturalness` calls it, and docs/internals/naturalness.md defines it. An n-gram is one integer with
its last token in the highest bits, so a shift drops its first token and a mask its last. An *event*
is a token with the five before it, and its sample's fold in the bits above them.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

ORDER = 6
_BITS = 10  # for a token, which leaves four for the fold
_PADDING, _START, _END = range(3)  # padding stands before the start mark
_FIRST_TOKEN = 3
MAX_VOCABULARY = (1 << _BITS) - _FIRST_TOKEN
_FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)

Integers = NDArray[Any]
Floats = NDArray[np.float64]


def events_of(tokens: Integers, lengths: Integers, folds: Integers) -> Integers:
    """An event for each token and end mark. `tokens` holds all samples' in a row, from 0 up."""
    ends = np.cumsum(lengths)
    marked = np.insert(tokens.astype(np.uint16) + _FIRST_TOKEN, ends, _END)
    starts = ends - lengths + np.arange(len(lengths))
    events: Integers = np.repeat(folds.astype(np.uint64), lengths + 1)
    for distance in range(ORDER):
        events <<= _BITS
        events |= marked
        marked = np.roll(marked, 1)
        marked[starts] = _PADDING if distance else _START
    return events


class FoldModels:
    """The n-grams are found once. A fold's model needs only their counts without that fold."""

    def __init__(self, events: Integers, counts: Integers) -> None:
        """From the distinct events of the training code, and how often each occurs."""
        self._folds = events >> (_BITS * ORDER)
        self._counts = counts
        grams, self._gram_of = np.unique(_first(events, ORDER), return_inverse=True)
        self._orders: list[_Order] = []
        for length in range(ORDER, 0, -1):
            self._orders.append(order := _Order(grams, length))
            grams = order.suffixes

    def bits(self, events: Integers) -> Floats:
        """-log2 of each event's probability under the model without its fold; NaN with no model.

        `events` are sorted.
        """
        folds, starts = np.unique(events >> (_BITS * ORDER), return_index=True)
        probabilities = np.empty(len(events))
        for fold, start, end in zip(folds, starts, [*starts[1:], len(events)], strict=False):
            probabilities[start:end] = self._probabilities(fold, _first(events[start:end], ORDER))
        with np.errstate(divide="ignore"):
            return -np.log2(probabilities)

    def _probabilities(self, fold: int, grams: Integers) -> Floats:
        kept = self._counts * (self._folds != fold)
        if not kept.any():
            return np.full(len(grams), np.nan)
        counts: Integers = np.bincount(self._gram_of, kept).astype(np.int64)
        probabilities, weights = np.zeros(len(grams)), np.ones(len(grams))
        for order in self._orders:
            own, backoff = order.terms(counts, grams)
            probabilities += weights * own
            weights *= backoff
            counts, grams = order.suffix_counts(counts), grams >> _BITS
        # The unigrams' one suffix is empty, and was seen after every token of the vocabulary.
        return probabilities + weights / (int(counts[0]) + 1)


class _Order:
    """The sorted n-grams of one length. Those that start with padding only carry a count down."""

    def __init__(self, grams: Integers, length: int) -> None:
        self._grams = grams
        self._length = length
        self._is_padded = _first(grams, 1) == _PADDING
        self._contexts, self._context_of = np.unique(_first(grams, length - 1), return_inverse=True)
        self.suffixes, self._suffix_of = np.unique(grams >> _BITS, return_inverse=True)

    def suffix_counts(self, counts: Integers) -> Integers:
        """The adjusted counts one order down: different tokens before, or the count at a start."""
        shares = np.where(self._is_padded, counts, counts > 0)
        return np.bincount(self._suffix_of, shares).astype(np.int64)

    def terms(self, counts: Integers, asked: Integers) -> tuple[Floats, Floats]:
        """For each n-gram asked: its discounted probability, and the weight of the order below."""
        counts = np.where(self._is_padded, 0, counts)
        discounts = _discounts(counts)[np.minimum(counts, 3)]
        totals = np.bincount(self._context_of, counts)
        divisors = np.maximum(totals, 1)
        own = (counts - discounts) / divisors[self._context_of]
        backoff = np.where(totals > 0, np.bincount(self._context_of, discounts) / divisors, 1)
        return (
            _look_up(self._grams, own, asked, absent=0),
            _look_up(self._contexts, backoff, _first(asked, self._length - 1), absent=1),
        )


def _discounts(counts: Integers) -> Floats:
    """For adjusted counts of 0, 1, 2, and 3 or more. Fractions keep a discount of 0 exact."""
    t = np.bincount(np.minimum(counts, 5), minlength=5).tolist()
    if all(t[1:4]):
        y = Fraction(t[1], t[1] + 2 * t[2])
        found = [k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3)]
        if min(found) >= 0:
            return np.array([0, *found], float)
    return np.array(_FALLBACK_DISCOUNTS)


def _first(grams: Integers, tokens: int) -> Integers:
    return grams & np.uint64((1 << _BITS * tokens) - 1)


def _look_up(keys: Integers, values: Floats, asked: Integers, absent: float) -> Floats:
    places = np.searchsorted(keys[:-1], asked)
    return np.where(keys[places] == asked, values[places], absent)
