"""The intervals, against SciPy, NumPy and simulations."""

import numpy as np
import pytest
from scipy import stats

from cqbench import open_store
from cqbench.reporting.layout import percent_interval
from cqbench.reporting.tables import interval
from cqbench.scoring.multinomial import resampled_counts
from cqbench.scoring.statistics import resample
from cqbench.store.bootstrap import RESAMPLE_COUNT, generator
from tests.scoring.simulated import PRINCIPAL, rows_of, views
from tests.support import ROOT


def scipy_interval(values):
    found = stats.bootstrap([values], np.mean, method="percentile", rng=np.random.default_rng(2))
    return pytest.approx(list(found.confidence_interval), abs=0.003)


def test_intervals_resample_tasks(database, outcomes):
    [row] = database.rows("FROM leaderboard WHERE model = 'a' AND language = 'all'")
    assert [row["clean_strict_at_1_lo"], row["clean_strict_at_1_hi"]] == scipy_interval(
        outcomes["a"].mean(axis=1)
    )
    for row in database.rows(PRINCIPAL):
        differences = outcomes[row["model"]].mean(axis=1) - outcomes[row["baseline"]].mean(axis=1)
        assert (
            row["delta"]
            == pytest.approx(differences.mean())
            == row["submission"] - row["baseline_value"]
        )
        assert [row["ci_lo"], row["ci_hi"]] == scipy_interval(differences)
        assert row["p_value"] == pytest.approx(stats.ttest_1samp(differences, 0).pvalue, abs=0.02)


@pytest.mark.parametrize("tasks", [1, 20, 600])
def test_tasks_that_all_agree_get_the_exact_interval(tasks):
    clean = np.ones((tasks, 1), bool)
    database = views(rows_of({"all": clean, "copy": clean, "none": ~clean}))
    unseen = stats.binomtest(0, tasks).proportion_ci().high
    bounds = "SELECT clean_strict_at_1_lo, clean_strict_at_1_hi FROM leaderboard"
    found = database.rows(f"{bounds} WHERE language = 'all' AND model <> 'copy' ORDER BY model")
    found += database.rows(f"SELECT ci_lo, ci_hi {PRINCIPAL} AND model = 'all' ORDER BY baseline")
    assert [list(row.values()) for row in found] == [
        pytest.approx(each)
        for each in ([1 - unseen, 1], [0, unseen], [-unseen, unseen], [1 - 2 * unseen, 1])
    ]


@pytest.mark.parametrize("store", sorted(ROOT.glob("tests/stores/format-*")), ids=lambda p: p.name)
def test_released_stores_have_no_interval_without_width(store):
    with open_store(store) as opened:
        widths = opened.sql(
            "SELECT ci_hi - ci_lo AS width FROM comparisons UNION ALL "
            "SELECT ci_hi - ci_lo FROM intervals UNION ALL "
            "SELECT ci_hi - ci_lo FROM suite_estimates"
        )["width"].drop_null()
    assert min(widths.to_pylist()) > 0.01


def test_rounding_leaves_an_interval_its_width():
    assert interval(0, 0.00013, "") == "0.0000 to 0.0001"
    assert percent_interval(-0.00013, 0.00013, "+") == "-0.01 to +0.01"


def test_intervals_cover_the_truth_95_times_in_100():
    chance = np.random.default_rng(3)
    intervals = [
        resample([0, 1], [400 - hits, hits], str(n))
        for n, hits in enumerate(chance.binomial(400, 0.3, 400))
    ]
    assert 0.92 <= np.mean([each.ci_lo <= 0.3 <= each.ci_hi for each in intervals]) <= 0.98


def test_counted_outcomes_are_those_that_numpy_draws():
    chance, counted = np.random.default_rng(6), 0
    for seed in map(str, range(300)):
        counts = chance.integers(1, chance.choice([3, 12, 35, 2000], chance.integers(2, 5)))
        n = counts.sum()
        drawn = generator(seed).multinomial(n, counts / n, RESAMPLE_COUNT)
        outcomes, times = resampled_counts(counts.tolist(), seed)
        digits = (n + 1) ** np.arange(len(counts))
        assert np.array_equal(np.sort(np.repeat(outcomes @ digits, times)), np.sort(drawn @ digits))
        counted += len(outcomes) < RESAMPLE_COUNT
    assert 100 < counted < 300
