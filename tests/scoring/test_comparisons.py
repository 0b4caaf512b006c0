"""The tests between two models, against exact tests and simulations."""

import re

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

from cqbench import open_store
from cqbench.core.locations import Location
from cqbench.scoring import statistics
from cqbench.scoring.statistics import resample
from cqbench.store.bootstrap import RESAMPLE_COUNT, generator
from cqbench.store.store import connect
from tests.scoring.simulated import PRINCIPAL, rows_of, verdict, views
from tests.support import ROOT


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


def test_resamples_held_as_a_table_do_not_make_duckdb_pair_every_model(tmp_path):
    rows = rows_of({f"m{n}": np.ones((200, 1), bool) for n in range(8)})
    with views(rows) as database:
        resamples = database.query("FROM resamples")
        # DuckDB takes a file to have one row, and so joins that first.
        pq.write_table(database.query("FROM verdicts"), tmp_path / "verdicts")
    with connect(Location.of(tmp_path), {"verdicts": ["verdicts"]}, stored=resamples) as database:
        run = database.connection.execute
        run("DROP VIEW resamples; CREATE TEMP TABLE resamples AS FROM stored")
        [(_, plan)] = run("EXPLAIN (ANALYZE, FORMAT json) FROM counted_resamples").fetchall()
    assert max(map(int, re.findall(r'"intermediate_rows": (\d+)', plan))) == len(rows)
