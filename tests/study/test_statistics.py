"""The study's tests and correlations against SciPy, and its intervals against a plain loop."""

import numpy as np
import pyarrow as pa
import pytest
from pytest import approx
from scipy import stats

from cqbench.core.locations import Location
from cqbench.scoring.facts import METRICS
from cqbench.store import catalog
from cqbench.store.store import connect
from cqbench.study.correlations import OUTCOMES, PREDICTORS, correlations, strength
from cqbench.study.resampling import Resamples
from cqbench.study.structure import structure_tests

TASKS = np.array([f"task-{number:02}" for number in range(60)])
RESAMPLES = Resamples("c", pa.chunked_array([TASKS]))
WEIGHTS = np.hstack(list(RESAMPLES.blocks(1))).T.astype(int)  # a row a resample


@pytest.fixture(scope="module")
def database():
    with connect(Location.of("/"), {}) as database:
        yield database


def draw(seed, tasks, names):
    """Columns with a few values and with many, which all grow with one hidden size."""
    random = np.random.default_rng(seed)
    size = random.gamma(3, size=len(tasks))
    columns = {
        name: random.gamma(1 + size) if place % 3 == 2 else random.poisson(size).astype(float)
        for place, name in enumerate(names)
    }
    return {"task": np.asarray(tasks), **columns}


def table_of(authors):
    tables = []
    for model, own in authors.items():
        count = len(own["task"])
        names = {"model": [model] * count, "language": ["c"] * count, "task_id": TASKS[own["task"]]}
        tables.append(pa.table(names | {"sample": range(count)} | own))
    return pa.concat_tables(tables)


def compare(database, **authors):
    database.override(task_metrics=table_of(authors))
    return structure_tests(database, list(authors), RESAMPLES).to_pylist()


def correlate(database, samples):
    database.override(correlation_samples=table_of({"a": samples}))
    rows = correlations(database, ["a", "absent"], RESAMPLES).to_pylist()
    return {(row["predictor"], row["outcome"]): row for row in rows}


def resampled(own, name):
    return [np.repeat(own[name], weights[own["task"]]) for weights in WEIGHTS]


def percentiles(estimates):
    return approx(np.quantile(estimates, [0.025, 0.975]))


def test_a_resample_draws_as_many_tasks_as_there_are():
    assert WEIGHTS.shape == (1000, 60)
    assert set(WEIGHTS.sum(axis=1)) == {60}
    assert np.mean(WEIGHTS == 0) == approx(np.exp(-1), abs=0.01)


def test_structure_equals_scipy(database):
    tasks = {"a": range(60), "b": range(5, 60), "c": range(6)}  # so that each method is used
    authors = {name: draw(seed, own, METRICS) for seed, (name, own) in enumerate(tasks.items())}
    rows = compare(database, **authors)
    assert len(rows) == 3 * 12
    for row in rows:
        ours, theirs = authors[row["model"]], authors[row["baseline"]]
        a, b = ours[row["metric"]], theirs[row["metric"]]
        assert (row["welch_t"], row["welch_p"]) == approx(stats.ttest_ind(a, b, equal_var=False))
        assert (row["mann_whitney_u"], row["mann_whitney_p"]) == approx(stats.mannwhitneyu(a, b))
        assert row["delta"] == approx(np.sign(a[:, None] - b).mean())
        paired = a[np.isin(ours["task"], theirs["task"])] - b[np.isin(theirs["task"], ours["task"])]
        untied = paired[paired != 0]
        assert (row["pairs"], row["untied"]) == (len(paired), len(untied))
        if len(untied):
            assert (row["wilcoxon_w"], row["wilcoxon_p"]) == approx(stats.wilcoxon(untied))
            assert row["dominance"] == approx(np.mean(untied > 0))
    for test in ("welch", "mann_whitney", "wilcoxon"):
        made = [row for row in rows if row[f"{test}_p"] is not None]
        q_values = stats.false_discovery_control([row[f"{test}_p"] for row in made])
        assert [row[f"{test}_q"] for row in made] == approx(q_values)
    for row in rows[0], rows[6]:  # with ties, and without
        sides = (resampled(authors[row[side]], row["metric"]) for side in ("model", "baseline"))
        deltas = [np.sign(a[:, None] - b).mean() for a, b in zip(*sides, strict=True)]
        assert (row["ci_lo"], row["ci_hi"]) == percentiles(deltas)


@pytest.mark.filterwarnings("error")
def test_one_author_one_task_and_constant_metrics_give_no_test(database):
    assert compare(database, a=draw(0, range(9), METRICS)) == []
    for row in compare(database, a=draw(0, [3], METRICS), b=draw(1, [3], METRICS)):
        assert [row[column] for column in ("welch_p", "welch_q", "ci_lo")] == [None] * 3
    constant = {"task": np.arange(60)} | dict.fromkeys(METRICS, np.ones(60))
    for row in compare(database, a=constant, b=constant):
        empty = [column for column in row if column.endswith(("_p", "_q"))]
        assert {row[column] for column in [*empty, "ci_lo", "dominance"]} == {None}


def test_equal_differences_of_means_tie(database):
    thirds = np.random.default_rng(0).integers(3, 15, (2, 60))
    a, b = ({"task": np.arange(60)} | dict.fromkeys(METRICS, (t / 3).round(9)) for t in thirds)
    [row, *_] = compare(database, a=a, b=b)
    assert (row["wilcoxon_w"], row["wilcoxon_p"]) == approx(stats.wilcoxon(thirds[1] - thirds[0]))


@pytest.mark.parametrize(("tasks", "has_interval"), [(9, False), (10, True)])
def test_an_interval_needs_ten_tasks_however_many_samples(database, tasks, has_interval):
    [row, *_] = compare(database, a=draw(0, range(60), METRICS), b=draw(1, range(tasks), METRICS))
    assert (row["ci_lo"] is not None) == has_interval
    rows = correlate(database, draw(0, [*range(tasks)] * 3, [*PREDICTORS, *OUTCOMES]))
    assert (rows["ccn", "defects_total"]["rho_raw_lo"] is not None) == has_interval


def partial(x, y, z):
    """By the residuals of ranks, which is not the formula under test."""
    ranks = stats.rankdata([x, y, z], axis=1)
    fixed = np.column_stack([np.ones(len(z)), ranks[2]])
    return np.corrcoef((ranks[:2].T - fixed @ np.linalg.lstsq(fixed, ranks[:2].T)[0]).T)[0, 1]


def test_correlations_equal_scipy(database):
    samples = draw(0, [*range(50), *range(30)], [*PREDICTORS, *OUTCOMES])
    rows, size = correlate(database, samples), samples["sample_nloc"]
    assert len(rows) == 14 * 9
    for (predictor, outcome), row in rows.items():
        x, y = samples[predictor], samples[outcome]
        assert (row["n"], row["samples"]) == (50, 80)
        assert row["rho_raw"] == approx(stats.spearmanr(x, y).statistic)
        assert row["rho_partial"] == (None if x is size else approx(partial(x, y, size)))
    row = rows["ccn", "defects_total"]
    drawn = [resampled(samples, name) for name in ("ccn", "defects_total", "sample_nloc")]
    raw = [np.corrcoef(stats.rankdata(pair, axis=1))[0, 1] for pair in zip(*drawn[:2], strict=True)]
    assert (row["rho_raw_lo"], row["rho_raw_hi"]) == percentiles(raw)
    assert (row["rho_partial_lo"], row["rho_partial_hi"]) == percentiles([*map(partial, *drawn)])


def test_repeating_every_sample_narrows_no_interval(database):
    samples = draw(0, range(60), [*PREDICTORS, *OUTCOMES])
    once = correlate(database, samples)
    thrice = correlate(database, {name: np.tile(values, 3) for name, values in samples.items()})
    for key, row in once.items():
        assert thrice[key] == approx(row | {"samples": 180})


@pytest.mark.filterwarnings("error")
def test_what_is_constant_rare_or_unknown_has_no_correlation(database):
    samples = draw(0, range(60), [*PREDICTORS, *OUTCOMES])
    samples |= {"def_timing": np.zeros(60), "vulns_high_sev": 1.0 * (np.arange(60) == 7)}
    samples["naturalness"] = pa.array(samples["naturalness"], mask=np.arange(60) < 10)
    rows = correlate(database, samples)
    assert rows["ccn", "def_timing"]["rho_raw"] is None
    assert rows["ccn", "vulns_high_sev"]["rho_raw"] is not None
    assert rows["ccn", "vulns_high_sev"]["rho_raw_lo"] is None
    assert [rows[name, "vulns_total"]["samples"] for name in ("ccn", "naturalness")] == [60, 50]
    rows = correlate(database, samples | {"sample_nloc": pa.nulls(60, pa.int32())})
    assert rows["ccn", "vulns_total"]["rho_raw"] is not None
    assert {row["rho_partial"] for row in rows.values()} == {None}


def test_strength():
    words = ["negligible", "weak", "weak", "moderate", "strong"]
    assert [*map(strength, [0.099, 0.1, -0.299, 0.3, -0.5])] == words


def verdict(task, sample, defects, status="ok", **columns):
    counts = dict.fromkeys(OUTCOMES, 0) | {"defects_total": defects, "def_timing": defects}
    names = {"model": "a", "language": "c", "task_id": task, "sample": sample}
    return names | counts | {"static_analysis_status": status, "target_present": True} | columns


def ask_of(verdicts, query):
    table = pa.Table.from_pylist(verdicts, catalog.schema("verdicts"))
    with connect(Location.of("/"), {}, verdicts=table) as database:
        return [tuple(row.values()) for row in database.rows(query)]


def test_a_task_counts_once_and_an_incomplete_analysis_never_as_clean():
    verdicts = [verdict("x", number, defects) for number, defects in enumerate([3, 0, 0, 0])]
    verdicts += [verdict("y", 0, 1), verdict("y", 1, 0, "partial"), verdict("z", 0, None, "failed")]
    query = """
    SELECT n, totals.samples, defective, defect_incidence, incidence, per_affected,
        vulnerabilities_per_vulnerable
    FROM finding_totals AS totals JOIN finding_counts USING (model, language)
    WHERE language = 'c' AND name = 'timing'
    """
    assert ask_of(verdicts, query) == [(2, 5, 2, 0.625, 0.625, 2.0, None)]


def test_a_missing_answer_is_in_no_share():
    verdicts = [verdict("x", 0, 1), verdict("y", 0, 0, submitted=False)]
    verdicts.append(verdict("z", 0, 0, submitted=False, language="java"))
    query = "SELECT language, samples, defect_incidence FROM finding_totals ORDER BY ALL"
    assert ask_of(verdicts, query) == [("all", 1, 1), ("c", 1, 1)]


def test_structure_is_that_of_the_target_and_of_means_only_where_it_is_alone():
    def means(functions):
        return {"complexity": {"function_count_computable": functions, "nloc_mean": 5}}

    verdicts = [
        verdict("x", 0, 0, target_function={"nloc": 10}, **means(3)),
        verdict("x", 1, 0, target_function={"nloc": 20}, **means(3)),
        verdict("y", 0, 0, **means(1)),
        verdict("z", 0, 0, **means(2)),
    ]
    query = "SELECT * EXCLUDE (model, language, metric) FROM structure_summary"
    assert ask_of(verdicts, query) == [approx((2, 3, 10, 5, 10, 14, 15, np.std([5, 15], ddof=1)))]
