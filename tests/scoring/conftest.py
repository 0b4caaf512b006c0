"""Three simulated models, which the tests of rates, intervals and comparisons share."""

import numpy as np
import pytest

from tests.scoring.simulated import rows_of, views


@pytest.fixture(scope="module")
def outcomes():
    """Tasks differ in difficulty, so that a task's samples are far from independent."""
    chance = np.random.default_rng(1)
    ease = chance.beta(0.5, 0.5, (300, 1))
    return {
        model: chance.random((300, 5)) < ease * skill
        for model, skill in (("a", 0.9), ("b", 0.85), ("c", 0.5))
    }


@pytest.fixture(scope="module")
def database(outcomes):
    return views(rows_of(outcomes))
