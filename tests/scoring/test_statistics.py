"""The views' statistics, against SciPy and simulations."""

import itertools

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from scipy.special import comb

from cqbench import open_store
from cqbench.core.locations import Location
from cqbench.reporting.layout import percent_interval
from cqbench.reporting.tables import interval
from cqbench.scoring import statistics
from cqbench.scoring.multinomial import resampled_counts
from cqbench.scoring.statistics import resample, update_resamples
from cqbench.scoring.tables import MODELS, VERDICTS
from cqbench.store.bootstrap import RESAMPLE_COUNT, generator
from cqbench.store.store import connect
from tests.support import ROOT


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


def origin(model):
    return "imported" if model == "baseline" else "scored"


def views(rows, added=None, **before):
    models = sorted({row["model"] for row in rows})
    listing = pa.Table.from_pylist(
        [{"model": m, "protocol": "p", "ranked": True, "origin": origin(m)} for m in models], MODELS
    )
    verdicts = pa.Table.from_pylist(rows, VERDICTS)
    with connect(Location.of("/"), {}, verdicts=verdicts, models=listing, **before) as database:
        resamples = update_resamples(database, added or models)
    return connect(Location.of("/"), {}, verdicts=verdicts, models=listing, resamples=resamples)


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


def test_a_partial_analysis_is_free_of_nothing():
    partial = {"static_analysis_status": "partial"}
    database = views([verdict("m", 0, 0, True), verdict("m", 1, 0, True, **partial)])
    [row] = database.rows("SELECT COLUMNS('_free$|^clean_(nonstub|strict)') FROM gates OFFSET 1")
    assert list(row.values()) == [False] * 5
    [row] = database.rows("FROM leaderboard WHERE language = 'all'")
    assert (row["clean_strict_at_1"], row["failed"], row["partial"]) == (0.5, 0, 1)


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


def test_intervals_cover_the_truth_95_times_in_100():
    chance = np.random.default_rng(3)
    intervals = [
        resample([0, 1], [400 - hits, hits], str(n))
        for n, hits in enumerate(chance.binomial(400, 0.3, 400))
    ]
    assert 0.92 <= np.mean([each.ci_lo <= 0.3 <= each.ci_hi for each in intervals]) <= 0.98


@pytest.mark.slow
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


def pair(ours, theirs):
    """The row of `comparisons` for two arrays of tasks by samples."""
    [row] = views(rows_of({"a": ours, "b": theirs})).rows(PRINCIPAL)
    return row


def with_record(wins, losses, ties):
    ours = np.repeat([True, False, True], [wins, losses, ties])
    theirs = np.repeat([False, True, True], [wins, losses, ties])
    return pair(ours[:, None], theirs[:, None])


def test_the_best_of_sixty_models_beats_the_worst():
    rows = views(rows_of({f"m{n:02}": np.arange(60)[:, None] < n for n in range(60)})).rows(
        f"{PRINCIPAL} AND model = 'm00' AND baseline = 'm59'"
    )
    assert [row["p_holm"] for row in rows] == pytest.approx([1770 * 2 / 2**59], rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("wins", "losses", "ties"),
    [
        *[(1, 0, 0), (0, 3, 0), (6, 0, 0), (900, 0, 0)],  # all differences are equal
        *[(3, 0, 2), (4, 0, 56), (2, 9, 9)],  # few tasks differ
        *[(40, 15, 5), (10, 200, 90), (2600, 2400, 0)],
    ],
)
def test_what_the_bootstrap_cannot_resolve_gets_the_exact_sign_test(wins, losses, ties):
    exact = stats.binomtest(wins, wins + losses).pvalue
    assert with_record(wins, losses, ties)["p_value"] == pytest.approx(exact, rel=1e-8, abs=0)


@pytest.mark.parametrize(("wins", "losses", "ties"), [(60, 88, 452), (10, 14, 576), (0, 0, 9)])
def test_what_the_bootstrap_resolves_keeps_its_p_value(wins, losses, ties):
    n = wins + losses + ties
    draws = generator("b:all:clean_strict_at_1").multinomial(
        n, np.array([losses, ties, wins]) / n, RESAMPLE_COUNT
    )
    tail = np.count_nonzero(draws[:, 2] >= draws[:, 0])
    assert with_record(wins, losses, ties)["p_value"] == min(1, 2 * (tail + 1) / 10_001)


def test_a_p_value_is_never_zero():
    assert 0 < with_record(1200, 0, 0)["p_value"] < 1e-300


@pytest.mark.parametrize("seed", range(4))
def test_several_samples_a_task_get_no_less_than_the_permutation_test(seed):
    chance = np.random.default_rng(seed)
    ours, theirs = chance.random((14, 5)) < 0.65, chance.random((14, 5)) < 0.35
    differences = ours.sum(axis=1) - theirs.sum(axis=1)
    exact = stats.permutation_test(
        [differences], np.sum, permutation_type="samples", n_resamples=np.inf
    ).pvalue
    assert exact <= pair(ours, theirs)["p_value"] < 5 * exact


def test_several_samples_a_task_have_no_floor(database, outcomes):
    [row] = database.rows(f"{PRINCIPAL} AND model = 'a' AND baseline = 'c'")
    differences = outcomes["a"].mean(axis=1) - outcomes["c"].mean(axis=1)
    m = np.count_nonzero(differences)
    wins = (m + differences.sum() * np.sqrt(m / np.sum(differences**2))) / 2
    expected = 2 * stats.beta.cdf(0.5, wins, m - wins + 1)
    assert row["p_value"] == pytest.approx(expected, rel=1e-8, abs=0)
    assert row["p_holm"] < 1e-15


@pytest.mark.parametrize(("tasks", "samples"), [(3, 1), (8, 1), (20, 1), (100, 1), (6, 5), (40, 3)])
@pytest.mark.slow
def test_equal_models_seldom_differ(tasks, samples, monkeypatch):
    for name in ("_PAIRS", "_SINGLES"):  # Resampling the other metrics would only cost time.
        query = f"FROM ({getattr(statistics, name)}) WHERE metric = 'clean_strict_at_1'"
        monkeypatch.setattr(statistics, name, query)
    chance, trials = np.random.default_rng(5), 400
    ease = chance.beta(2, 2, (trials, tasks, 1))
    # Each trial is a language, so that one store holds them all.
    rows = [
        verdict(model, trial * tasks + task, sample, clean, language=str(trial))
        for model in "ab"
        for (trial, task, sample), clean in np.ndenumerate(
            chance.random((trials, tasks, samples)) < ease
        )
    ]
    found = views(rows).query(PRINCIPAL.replace("language =", "language <>"))["p_value"].to_numpy()
    assert len(found) == trials
    for level in (0.05, 0.01, 0.001):
        assert np.sum(found < level) <= stats.binom.ppf(0.99, trials, level)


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


def test_a_new_model_resamples_only_its_own_pairs(outcomes, database, monkeypatch):
    calls = []

    def recording(*arguments):
        calls.append(arguments)
        return resample(*arguments)

    monkeypatch.setattr(statistics, "resample", recording)
    # The new model equals `a`, so against `b` and `c` one is resampled like the other.
    rows = rows_of(outcomes | {"a2": outcomes["a"]})
    grown = views(rows, ["a2"], resamples=database.query("FROM resamples"))
    languages, rates = 3, 10
    assert len(calls) == (1 + 3) * languages * rates
    calls.clear()
    ordered = "FROM resamples ORDER BY ALL"
    assert grown.query(ordered) == views(rows).query(ordered)
    assert len(calls) == len(set(calls)) <= (4 + 6 - 2) * languages * rates


def test_resamples_without_the_sums_give_the_same_p_values(outcomes, database):
    """Stores of formats 1 and 2 have no such columns."""
    older = database.query(
        "SELECT * REPLACE (NULL::BIGINT AS differing, NULL::DOUBLE AS sum_of_squares) "
        "FROM resamples"
    )
    p_values = (
        "SELECT model, baseline, language, metric, p_value FROM comparisons "
        "WHERE baseline <> 'd' ORDER BY ALL"
    )
    opened = views(rows_of(outcomes))
    opened.register(resamples=older)
    grown = views(rows_of(outcomes | {"d": outcomes["a"]}), ["d"], resamples=older)
    assert opened.query(p_values) == grown.query(p_values) == database.query(p_values)


def test_a_released_store_gets_the_sign_test():
    # Two tasks can show nothing, yet no resample of two equal differences reaches zero.
    at_the_floor = """
    SELECT comparisons.p_value
    FROM comparisons JOIN resamples USING (model, baseline, language, metric)
    WHERE resamples.p_value = 2 / 10001
    """
    with open_store(ROOT / "tests/stores/format-1") as opened:
        assert set(opened.sql(at_the_floor)["p_value"].to_numpy().round(9)) == {0.5}
