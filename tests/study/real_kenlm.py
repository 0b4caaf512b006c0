"""The n-gram model against KenLM's `lmplz` and `query`, on real code. Run by `make test-kenlm`."""

import numpy as np
import pyarrow as pa
import pytest

from cqbench.study.naturalness import FOLDS
from perf.kenlm_commands import by_cqbench, by_kenlm, folds_of, role_tokens
from perf.real_functions import cut


@pytest.fixture(scope="module", params=["python", "java"])
def authors(request):
    samples = role_tokens(request.param, cut(request.param, 1600, seed=0))
    half = len(samples) // 2
    return samples[:half], samples[-half:]


def gaps(authors, folds):
    """In bits a token, by training author, scored author and sample."""
    expected, fallbacks = by_kenlm([[*map(" ".join, each)] for each in authors], folds)
    assert set(fallbacks) <= {1}  # a language has too few different tokens to be sure of order 1
    found = by_cqbench([pa.chunked_array([each]) for each in authors], folds)
    gaps = np.abs(found - expected)[:, :, folds < FOLDS]
    tokens = sum(len(sample) for each in authors for sample in each)
    print(f"\n{tokens:,} tokens: mean gap {gaps.mean():.1e} bits, largest {gaps.max():.1e}")
    return gaps


def test_every_author_agrees_under_every_model(authors):
    assert gaps(authors, folds_of(len(authors[0]))).mean(axis=2).max() < 1e-4


def test_every_sample_agrees_if_the_newest_token_occurs_once(authors):
    """For its discounts, `lmplz` takes the raw count of each order's last n-gram.

    Those end in the token that it met last. If that occurs once, the raw counts are the adjusted
    ones. So both programs get one more sample, of a new token, in a fold that is never held out.
    """
    folds = np.append(folds_of(len(authors[0])), FOLDS)
    assert gaps([[*each, ["NEW"]] for each in authors], folds).max() < 1e-4
