"""CrystalBLEU, edit similarity and exact match of answers to references, for `text_measures`.

docs/internals/naturalness.md defines them.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from cqbench.scoring.facts import TEXTS
from cqbench.study.ngram_model import Floats, Integers

IGNORED_NGRAMS = 50
_ORDER = 4
_PAIRS_AT_ONCE = 250  # so that their n-grams stay in the processor's cache

MEASURES = pa.schema(
    {
        "crystal_bleu": pa.float64(),
        "edit_similarity": pa.float64(),
        "exact_match": pa.bool_(),
        "reference_tokens": pa.int32(),
    }
)


def most_frequent_ngrams(references: pa.ChunkedArray) -> list[list[str]]:
    """Of equally frequent ones the shorter come first, and then those that sort first."""
    texts = _Texts(references)
    found = []
    for length, (starts, numbers) in enumerate(texts.ngrams(), 1):
        counts = np.bincount(numbers)
        start_of = np.empty(len(counts), np.int64)
        start_of[numbers] = starts
        least = np.sort(counts)[-IGNORED_NGRAMS:][:1]
        for number in np.flatnonzero(counts >= least):
            ngram = texts.tokens.slice(start_of[number], length).to_pylist()
            found.append((-counts[number], length, ngram))
    return [ngram for *_, ngram in sorted(found)[:IGNORED_NGRAMS]]


def similarities(
    answers: pa.Table, references: pa.Table, ignored: Sequence[Sequence[str]]
) -> pa.Table:
    """`MEASURES` for the pairs of rows, which have `code` and `lexemes`. Null without lexemes."""
    has_both = pc.and_(answers["lexemes"].is_valid(), references["lexemes"].is_valid())
    answers, references = answers.filter(has_both), references.filter(has_both)
    parts = [MEASURES.empty_table()]
    for start in range(0, len(answers), _PAIRS_AT_ONCE):
        ours, theirs = (rows.slice(start, _PAIRS_AT_ONCE) for rows in (answers, references))
        codes = ours["code"].to_pylist(), theirs["code"].to_pylist()
        edit = cpdist(*codes, scorer=Levenshtein.normalized_similarity, dtype=np.float64)
        bleu, exact = _compare(ours["lexemes"], theirs["lexemes"], ignored)
        sizes = pc.list_value_length(theirs["lexemes"])
        parts.append(
            pa.table([pa.array(bleu, mask=np.isnan(bleu)), edit, exact, sizes], schema=MEASURES)
        )
    is_measured = has_both.to_numpy()
    return pa.concat_tables(parts).take(pa.array(is_measured.cumsum() - 1, mask=~is_measured))


def _compare(
    answers: pa.ChunkedArray, references: pa.ChunkedArray, ignored: Sequence[Sequence[str]]
) -> tuple[Floats, list[bool]]:
    """Each pair's CrystalBLEU, and whether its tokens are equal.

    The first is NaN if, of some length, the reference has no n-gram that counts. Even its copy
    would get 0 then.
    """
    pairs = len(answers)
    # With the ignored n-grams as texts of their own, an n-gram has one number in all three.
    texts = _Texts(
        pa.chunked_array([*answers.chunks, *references.chunks, pa.array(ignored, TEXTS)])
    )
    precisions = np.ones(pairs)
    for length, (starts, numbers) in enumerate(texts.ngrams(), 1):
        owners = texts.owners[starts]
        is_ignored = (owners >= 2 * pairs) & (texts.lengths[owners] == length)
        counted = np.isin(numbers, numbers[is_ignored], invert=True)
        keys = owners << 32 | numbers
        ours, our_counts = np.unique(keys[counted & (owners < pairs)], return_counts=True)
        theirs, their_counts = np.unique(
            keys[counted & (owners >= pairs)] - (pairs << 32), return_counts=True
        )
        shared, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
        matches = np.bincount(
            shared >> 32, np.minimum(our_counts[here], their_counts[there]), pairs
        )
        precisions *= matches / np.maximum(np.bincount(ours >> 32, our_counts, pairs), 1)
        precisions[np.isin(np.arange(pairs), theirs >> 32, invert=True)] = np.nan
    ratios = texts.lengths[pairs : 2 * pairs] / texts.lengths[:pairs]
    brevity = np.exp(np.minimum(1 - ratios, 0))
    exact = [
        bool(ratio == 1) and answers[pair].equals(references[pair])
        for pair, ratio in enumerate(ratios)
    ]
    return brevity * precisions ** (1 / _ORDER), exact


class _Texts:
    """Lists of tokens, laid end to end."""

    def __init__(self, lists: pa.ChunkedArray) -> None:
        self.tokens = pc.list_flatten(lists).combine_chunks()
        self.lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        self.owners = np.repeat(np.arange(len(lists)), self.lengths)

    def ngrams(self) -> Iterator[tuple[Integers, Integers]]:
        """For each length from 1: where n-grams start, and a number that equal ones share."""
        tokens = numbers = _numbered(self.tokens)
        starts = np.arange(len(tokens))
        is_last = np.diff(self.owners, append=-1) != 0
        yield starts, numbers
        for added in range(1, _ORDER):
            goes_on = ~is_last[starts + added - 1]
            starts = starts[goes_on]
            longer = numbers[goes_on].astype(np.int64) << 32 | tokens[starts + added]
            numbers = _numbered(pa.array(longer))
            yield starts, numbers


def _numbered(values: pa.Array) -> Integers:
    return np.asarray(values.dictionary_encode().indices)
