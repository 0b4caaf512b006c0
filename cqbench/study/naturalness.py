"""Cross-entropy of each author's code under each author's models, for `text_measures`."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cqbench.study.ngram_model import MAX_VOCABULARY, Floats, FoldModels, Integers, events_of

FOLDS = 10
SEED = 42


def deal_folds(task_ids: Iterable[str]) -> dict[str, int]:
    """Each task's fold, whatever their order. Of fewer than ten tasks, each is a fold."""
    tasks = sorted(set(task_ids))
    shuffled = np.random.default_rng(SEED).permutation(len(tasks))
    return {tasks[index]: place % FOLDS for place, index in enumerate(shuffled)}


def cross_entropies(authors: Iterable[tuple[pa.ChunkedArray, Integers]]) -> list[list[Floats]]:
    """Bits a token, by training author, scored author and sample, in one language.

    An author is each sample's tokens and fold. NaN stands for a sample without tokens, one with
    nothing to train on, and one to which the model gives no probability.
    """
    vocabulary: dict[str, int] = {}
    corpora = [_Corpus(tokens, folds, vocabulary) for tokens, folds in authors]
    # Authors share most of their events, so each model scores those once.
    # Asked for no counts, NumPy would hash them, which takes far longer than sorting.
    events, _ = np.unique(np.concatenate([each.events for each in corpora]), return_counts=True)
    places = [np.searchsorted(events, corpus.events) for corpus in corpora]
    by_trainer = []
    for trainer in corpora:
        bits = FoldModels(trainer.events, trainer.counts).bits(events)
        by_trainer.append(
            [corpus.means(bits[own]) for corpus, own in zip(corpora, places, strict=True)]
        )
    return by_trainer


class _Corpus:
    """An author's distinct events, and which of them each token is."""

    def __init__(
        self, tokens: pa.ChunkedArray, folds: Integers, vocabulary: dict[str, int]
    ) -> None:
        lengths = pc.list_value_length(tokens).fill_null(0).to_numpy()
        self._has_tokens = lengths > 0
        lengths = lengths[self._has_tokens].astype(np.int64)
        events = events_of(_numbered(tokens, vocabulary), lengths, folds[self._has_tokens])
        self.events, event_of, self.counts = np.unique(
            events, return_inverse=True, return_counts=True
        )
        self._event_of = event_of.astype(np.uint32)
        self._sizes = lengths + 1

    def means(self, bits: Floats) -> Floats:
        """Each sample's mean, given a value for each of `events`."""
        sums = np.add.reduceat(bits[self._event_of], np.cumsum(self._sizes) - self._sizes)
        means = np.full(len(self._has_tokens), np.nan)
        means[self._has_tokens] = np.where(np.isfinite(sums), sums / self._sizes, np.nan)
        return means


def _numbered(tokens: pa.ChunkedArray, vocabulary: dict[str, int]) -> Integers:
    """All samples' tokens in a row, by their numbers in `vocabulary`, which gains the new ones."""
    encoded = pc.list_flatten(tokens).combine_chunks().dictionary_encode()
    numbers = [
        vocabulary.setdefault(token, len(vocabulary)) for token in encoded.dictionary.to_pylist()
    ]
    if len(vocabulary) > MAX_VOCABULARY:
        raise ValueError(f"A language may have {MAX_VOCABULARY:,} different role tokens at most.")
    return np.asarray(pa.array(numbers, pa.uint16()).take(encoded.indices))
