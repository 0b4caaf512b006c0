"""The views' statistics, against SciPy and simulations."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.special import comb

from cqbench.core.locations import Location
from cqbench.scoring.statistics import resample, resample_models, resample_pairs
from cqbench.scoring.tables import MODELS, VERDICTS
from cqbench.store.store import connect


def verdict(model, task, sample, is_clean, **changes):
    flags = dict.fromkeys(
        ("submitted", "parseable", "target_present", "nonstub", "strict_nontrivial"), True
    )
    counts = {"defects_total": int(not is_clean), "vulns_total": 0, "vulns_high_sev": 0}
    place = {
        "model": model,
        "task_id": str(task),
        "sample": sample,
        "language": ("c", "java")[task % 2],
    }
    return {**place, **flags, **counts, "static_analysis_status": "ok", **changes}


def views(rows):
    models = sorted({row["model"] for row in rows})
    listing = pa.Table.from_pylist(
        [{"model": m, "protocol": "p", "ranked": True} for m in models], MODELS
    )
    database = connect(
        Location.of("/"), {}, verdicts=pa.Table.from_pylist(rows, VERDICTS), models=listing
    )
    database.register(
        resamples=pa.concat_tables([resample_models(database, models), resample_pairs(database)])
    )
    return database


def rows_of(outcomes):
    """From {model: array of tasks by samples}."""
    return [
        verdict(model, *place, clean)
        for model, array in outcomes.items()
        for place, clean in np.ndenumerate(array)
    ]


PRINCIPAL = "FROM comparisons WHERE language = 'all' AND metric = 'clean_strict_at_1'"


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


def scipy_interval(values):
    found = stats.bootstrap([values], np.mean, method="percentile", rng=np.random.default_rng(2))
    return pytest.approx(list(found.confidence_interval), abs=0.003)


def test_at_k_is_the_share_of_subsets_with_a_clean_sample(database, outcomes):
    found = database.rows(
        "FROM clean_strict_at_k WHERE model = 'a' AND language = 'all' ORDER BY k"
    )
    for k, row in zip(range(1, 6), found, strict=True):
        subsets = [
            outcomes["a"][:, list(chosen)].any(axis=1).mean()
            for chosen in itertools.combinations(range(5), k)
        ]
        by_formula = np.mean(1 - comb(5 - outcomes["a"].sum(axis=1), k) / comb(5, k))
        assert row["clean_strict_at_k"] == pytest.approx(np.mean(subsets)) == by_formula


def test_uneven_samples_missing_tasks_and_failures():
    failed = {"defects_total": None, "static_analysis_status": "failed"}
    empty = {"submitted": False, "strict_nontrivial": False, "nonstub": False}
    database = views(
        [
            *(verdict("m", 0, n, clean) for n, clean in enumerate([True, False, False])),
            verdict("m", 1, 0, True),
            verdict("m", 1, 1, True, **failed),
            verdict("m", 2, 0, True, **empty),
        ]
    )
    [rates] = database.rows("FROM rates WHERE language = 'all'")
    assert (rates["n"], rates["samples"], rates["failed"], rates["not_submitted"]) == (3, 6, 1, 1)
    assert rates["clean_strict_at_1"] == pytest.approx((1 / 3 + 1 / 2 + 0) / 3)
    assert rates["defect_free_rate"] == pytest.approx((1 / 3 + 1 / 2 + 1) / 3)
    assert rates["defect_incidence_strict"] == pytest.approx((2 / 3 + 1 / 2) / 2)
    at_k = database.query("FROM clean_strict_at_k WHERE language = 'all' ORDER BY k")[
        "clean_strict_at_k"
    ]
    assert at_k.to_pylist() == [pytest.approx(5 / 18), pytest.approx((2 / 3 + 1) / 3), None]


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


def test_intervals_cover_the_truth_95_times_in_100():
    chance = np.random.default_rng(3)
    intervals = [
        resample([0, 1], [400 - hits, hits], str(n))
        for n, hits in enumerate(chance.binomial(400, 0.3, 400))
    ]
    assert 0.92 <= np.mean([each["ci_lo"] <= 0.3 <= each["ci_hi"] for each in intervals]) <= 0.98


def test_twenty_equal_models_get_no_winner_after_holm():
    chance = np.random.default_rng(4)
    rows = views(rows_of({f"m{n:02}": chance.random((200, 1)) < 0.4 for n in range(20)})).rows(
        f"{PRINCIPAL} ORDER BY p_value"
    )
    raw = np.array([row["p_value"] for row in rows])
    assert len(raw) == 190
    assert raw.min() < 0.05
    assert [row["p_holm"] for row in rows] == pytest.approx(
        np.minimum(1, np.maximum.accumulate(raw * np.arange(190, 0, -1)))
    )
    assert min(row["p_holm"] for row in rows) > 0.05


def test_a_real_difference_survives_holm(database):
    rows = {(row["model"], row["baseline"]): row for row in database.rows(PRINCIPAL)}
    assert rows["a", "c"]["p_value"] == 2 / 10_001
    assert rows["a", "c"]["p_holm"] == pytest.approx(3 * 2 / 10_001)
