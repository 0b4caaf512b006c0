"""The rates and the ranks, against direct counts."""

import itertools

import numpy as np
import pytest
from scipy.special import comb

from tests.scoring.simulated import verdict, views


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


def test_a_partial_analysis_is_free_of_nothing():
    partial = {"static_analysis_status": "partial"}
    database = views([verdict("m", 0, 0, True), verdict("m", 1, 0, True, **partial)])
    [row] = database.rows("SELECT COLUMNS('_free$|^clean_(nonstub|strict)') FROM gates OFFSET 1")
    assert list(row.values()) == [False] * 5
    [row] = database.rows("FROM leaderboard WHERE language = 'all'")
    assert (row["clean_strict_at_1"], row["failed"], row["partial"]) == (0.5, 0, 1)


def with_tests(model, clean, passed):
    """From two strings with a digit a task, or a space where no tests ran. Even tasks are C."""
    return [
        verdict(model, task, 0, one == "1", passed=None if other == " " else other == "1")
        for task, (one, other) in enumerate(zip(clean, passed, strict=True))
    ]


def ranks(rows, language):
    found = views(rows).rows("FROM leaderboard WHERE language = ?", [language])
    return {row["model"]: row["rank"] or row["not_ranked"] for row in found}


def test_tests_decide_the_ranks_only_among_models_that_have_them():
    rows = [
        *with_tests("tidy", "111111", "1 0 0 "),
        *with_tests("right", "101000", "1 1 1 "),
        *with_tests("untested", "111110", "      "),
        *with_tests("half", "100000", "1     "),
    ]
    apart = {"untested": "no tests were run", "half": "tests were run on other tasks"}
    assert ranks(rows, "all") == ranks(rows, "c") == {"right": 1, "tidy": 2} | apart
    assert ranks(rows, "java") == {"tidy": 1, "untested": 2, "half": 3, "right": 3}


def test_a_baselines_tests_take_no_rank_from_a_model_without():
    rows = with_tests("baseline", "1100", "1111") + with_tests("mine", "1110", "    ")
    assert ranks(rows, "all") == {"mine": 1, "baseline": 2}


def test_rates_of_tests_are_over_the_tested_tasks():
    samples = [(True, True), (True, False), (False, True), (False, True)]
    rows = [
        verdict(model, task, n, clean, passed=None if task else passed and model == "a")
        for model in "ab"
        for task in range(2)
        for n, (clean, passed) in enumerate(samples)
    ]
    database = views(rows)
    [rates] = database.rows("FROM rates WHERE model = 'a' AND language = 'all'")
    names = "tested passed_at_1 clean_and_correct_at_1 unclean_among_correct wrong_among_clean"
    assert [rates[name] for name in names.split()] == pytest.approx([1, 3 / 4, 1 / 4, 2 / 3, 1 / 2])
    at_2 = database.rows("FROM clean_strict_at_k WHERE model = 'a' AND k = 2 ORDER BY language")
    assert [(row["passed_at_k"], row["clean_and_correct_at_k"]) for row in at_2] == [
        *[(1, pytest.approx(1 / 2))] * 2,
        (None, None),
    ]
    compared = database.rows("FROM comparisons WHERE language = 'all' AND n = 1")
    assert {row["metric"]: row["delta"] for row in compared} == {
        "passed_at_1": 3 / 4,
        "clean_and_correct_at_1": 1 / 4,
    }


def test_without_analyzers_nothing_is_clean_and_correct_or_not():
    skipped = {"defects_total": None, "vulns_total": None, "static_analysis_status": "skipped"}
    rows = [verdict("m", task, 0, True, passed=bool(task), **skipped) for task in range(2)]
    [rates] = views(rows).rows("FROM rates WHERE language = 'all'")
    assert (rates["passed_at_1"], rates["clean_and_correct_at_1"]) == (0.5, None)
