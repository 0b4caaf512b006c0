"""The n-gram model against a plain transcription of its definition. real_kenlm.py asks KenLM."""

import math
import random
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest

from cqbench.study.naturalness import cross_entropies, deal_folds

FALLBACK = [0, 0.5, 1, 1.5]


class PlainModel:
    def __init__(self, samples):
        counts, before = Counter(), defaultdict(set)
        for sample in samples:
            marked = ("<s>", *sample, "</s>")
            for end in range(2, len(marked) + 1):
                for start in range(max(0, end - 6), end):
                    counts[marked[start:end]] += 1
                    before[marked[start:end]].add(marked[start - 1])
        adjusted = {
            gram: count if len(gram) == 6 or gram[0] == "<s>" else len(before[gram])
            for gram, count in counts.items()
        }
        self.discounts = {
            order: self.discounts_of(Counter(a for g, a in adjusted.items() if len(g) == order))
            for order in range(1, 7)
        }
        self.followers = defaultdict(dict)
        for gram, count in adjusted.items():
            self.followers[gram[:-1]][gram[-1]] = count
        self.vocabulary = len({token for sample in samples for token in sample}) + 2

    @staticmethod
    def discounts_of(t):
        if not (t[1] and t[2] and t[3]):
            return FALLBACK
        y = Fraction(t[1], t[1] + 2 * t[2])
        found = [0, *(k - (k + 1) * y * t[k + 1] / t[k] for k in (1, 2, 3))]
        return [*map(float, found)] if all(0 <= d <= k for k, d in enumerate(found)) else FALLBACK

    def probability(self, token, context):
        lower = self.probability(token, context[1:]) if context else 1 / self.vocabulary
        if not (followers := self.followers.get(context)):
            return lower
        discounts, total = self.discounts[len(context) + 1], sum(followers.values())
        gamma = sum(discounts[min(count, 3)] for count in followers.values()) / total
        count = followers.get(token, 0)
        return (count - discounts[min(count, 3)]) / total + gamma * lower

    def cross_entropy(self, sample):
        marked = ("<s>", *sample, "</s>")
        each = [
            self.probability(marked[i], marked[max(0, i - 5) : i]) for i in range(1, len(marked))
        ]
        return -sum(map(math.log2, each)) / len(each) if all(each) else math.nan


def made_up(seed, count):
    """Samples of 1 to 30 tokens, in which phrases recur and some tokens are rare."""
    chance = random.Random(seed)
    tokens = [f"t{number}" for number in range(seed, seed + 80)]
    weights = [1 / rank**1.3 for rank in range(1, 81)]
    phrases = [chance.choices(tokens, weights, k=chance.randint(1, 6)) for _ in tokens]
    return [
        [
            token
            for phrase in chance.choices(phrases, weights, k=chance.randint(1, 5))
            for token in phrase
        ]
        for _ in range(count)
    ]


def measured(*authors):
    """An author is a list of samples, which go into three folds in turn."""
    return cross_entropies(
        (pa.chunked_array([samples], pa.list_(pa.string())), np.arange(len(samples)) % 3 * 4)
        for samples in authors
    )


@pytest.mark.parametrize("count", [3, 10, 240])
def test_every_author_under_every_model_is_as_defined(count):
    authors = made_up(0, count), made_up(5, count)
    estimated = set()
    for training, by_author in zip(authors, measured(*authors), strict=True):
        for fold in range(3):
            model = PlainModel([s for number, s in enumerate(training) if number % 3 != fold])
            estimated |= {order for order, each in model.discounts.items() if each != FALLBACK}
            for samples, bits in zip(authors, by_author, strict=True):
                expected = [model.cross_entropy(sample) for sample in samples[fold::3]]
                assert bits[fold::3] == pytest.approx(expected, abs=1e-10, nan_ok=True)
    if count == 240:
        assert estimated == {1, 2, 3, 4, 5, 6}


def test_a_sample_without_tokens_is_neither_scored_nor_trained_on():
    samples = made_up(0, 9)
    [[with_gaps]] = measured([None, None, None, *samples, None])
    np.testing.assert_array_equal(with_gaps, [np.nan] * 3 + [*measured(samples)[0][0], np.nan])


def test_nothing_to_train_on_gives_no_number():
    lone, none, several = measured([["a"]], [None], made_up(0, 3))
    assert np.isnan(lone[0]).all()
    assert np.isnan(lone[2]).tolist() == [True, False, False]
    assert np.isnan(np.concatenate(none)).all()
    assert np.isnan(np.concatenate(several)).tolist() == [False, True, False, False, False]
    assert np.isnan(measured([None])).all()


def test_too_many_kinds_of_token_are_refused():
    tokens = [*map(str, range(1021))]
    [[bits]] = measured([tokens, tokens[::-1]])
    assert bits[0] == pytest.approx(PlainModel([tokens[::-1]]).cross_entropy(tokens))
    with pytest.raises(ValueError, match="1,021"):
        measured([[*tokens, "one more"]])


def test_folds_are_even_seeded_and_blind_to_order():
    tasks = [f"task{number:02}" for number in range(95)]
    folds = deal_folds(tasks)
    assert folds == deal_folds(tasks[::-1] + tasks[:7])
    assert sorted(Counter(folds.values()).values()) == [9] * 5 + [10] * 5
    shuffled = np.random.default_rng(42).permutation(tasks)
    assert {folds[task] for task in shuffled[3::10]} == {3}
    assert sorted(deal_folds("abc").values()) == [0, 1, 2]
