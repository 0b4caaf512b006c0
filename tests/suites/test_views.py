"""The views over suites and solutions: rates, intervals, pass@k and the pick."""

import math

import numpy as np
import pytest
from scipy import stats

import cqbench as api
from tests.suites.doubling import OVERALL, case
from tests.support import (
    ask,
    in_process,
    reply_with,
    write_rows,
)


def test_intervals_resample_problems(doubling, tmp_path):
    random = np.random.default_rng(1)
    tests = random.integers(1, 30, 40)
    passed = random.binomial(tests, random.beta(0.3, 0.3, 40))
    verdicts = [
        {
            "instance_id": n,
            "sample": i,
            "test_idx": 0,
            "ref_pass": bool(i < passed[n]),
            "error": "a.B: c",
        }
        for n in range(40)
        for i in range(tests[n])
    ]
    file = write_rows(tmp_path / "m.jsonl", verdicts)
    api.import_verdicts(file, problems=doubling, store=tmp_path / "s").close()
    expected = stats.bootstrap(
        (passed, tests),
        lambda hits, totals, axis: hits.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
    ).confidence_interval
    [found] = ask(tmp_path / "s", f"SELECT COLUMNS('^assertion') FROM suite_rates WHERE {OVERALL}")
    assert found == pytest.approx((passed.sum() / tests.sum(), *expected), abs=0.01)
    assert ask(tmp_path / "s", "SELECT DISTINCT kind FROM error_kinds") == [("B",)]


def test_pass_at_k(doubling, tmp_path):
    counts = {0: (7, 2), 1: (6, 0), 2: (9, 9)}
    solutions = [
        {"instance_id": id_, "code": f"result = {2 if n < right else 3} * x"}
        for id_, (total, right) in counts.items()
        for n in range(total)
    ]
    file = write_rows(tmp_path / "m.jsonl", solutions)
    done = in_process(
        "suites", "correctness", file, "--problems", doubling, "--store", tmp_path / "s"
    )
    assert "22 runs, 2 of them distinct" in done.stderr
    assert dict(
        ask(tmp_path / "s", f"SELECT k, pass_at_k FROM pass_at_k WHERE {OVERALL}")
    ) == pytest.approx(
        {
            k: sum(1 - math.comb(n - c, k) / math.comb(n, k) for n, c in counts.values()) / 40
            for k in range(1, 7)
        }
    )


def test_the_pick(doubling, tmp_path):
    double, square, cheat = "result = 2 * x", "result = x * x", "result = 2 * x if x < 9 else 0"
    codes = {
        0: [square] * 4 + [double],
        1: [square] * 4 + [double],
        2: [cheat, double],
        3: [square, double],
    }
    suites = {
        0: [reply_with(case(2, 4), case(3, 6)), reply_with(case(3, 6))],  # 2 x 1 against 1 x 3
        1: [reply_with(case(2, 4), case(3, 6)), reply_with(case(0, 0))],  # 2 x 2 against 1 x 3
        2: [reply_with(case(3, 6))],
        3: ["no suite"],
    }
    files = [
        write_rows(
            tmp_path / name, [{"instance_id": id_, field: v} for id_ in own for v in own[id_]]
        )
        for name, field, own in [("c.jsonl", "code", codes), ("t.jsonl", "raw_text", suites)]
    ]
    store = tmp_path / "s"
    api.judge_agreement(files[0], suites=files[1], problems=doubling, store=store).close()
    assert ask(
        store, "SELECT sample, score, tied, by_agreement FROM agreement_picks ORDER BY instance_id"
    ) == [
        (4, 3, 1, 1),
        (0, 4, 4, 0),
        (0, math.sqrt(2), 2, 0.5),
        (0, 0, 2, 0.5),
    ]
    [overall] = ask(
        store, f"SELECT by_agreement, at_random, best_possible FROM agreement WHERE {OVERALL}"
    )
    assert overall == pytest.approx((0.5, 0.35, 1))
    failing = """
        SELECT DISTINCT t.sample, test_idx
        FROM agreement_runs JOIN agreement_tests t USING (instance_id)
        WHERE instance_id = 0 AND passes[place] = '0' ORDER BY ALL"""
    assert ask(store, failing) == [(0, 1), (1, 0)]


def test_the_draw_is_seeded_and_nested(doubling, tmp_path):
    both = [
        {"instance_id": 0, "sample": n, "code": "", "raw_text": reply_with("")} for n in range(30)
    ]

    def drawn(order, limit, seed):
        file = write_rows(tmp_path / "m.jsonl", order)
        settings = {"max_solutions": limit, "max_suites": limit, "seed": seed, "overwrite": True}
        api.judge_agreement(
            file, suites=file, problems=doubling, store=tmp_path / "s", **settings
        ).close()
        assert len(ask(tmp_path / "s", "FROM agreement_tests")) == limit
        return set(ask(tmp_path / "s", "SELECT sample FROM agreement_runs"))

    assert drawn(both, 3, 0) < drawn(both[::-1], 6, 0) != drawn(both, 6, 1)


def test_a_problem_without_an_answer_counts_as_failed(doubling, tmp_path):
    right, wrong = "result = 2 * x", "result = x"
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": [right, wrong] * 2}])
    done = in_process(
        "suites", "correctness", file, "--problems", doubling, "--store", tmp_path / "s"
    )
    assert "1.000" not in done.stdout
    chances = f"SELECT k, pass_at_k, answered FROM pass_at_k WHERE {OVERALL} AND k IN (1, 4)"
    assert ask(tmp_path / "s", chances) == [(1, 0.5 / 40, 1), (4, 1 / 40, 1)]


def test_each_solution_of_a_list_is_a_sample(doubling, tmp_path):
    solutions = ["result = x", "result = 2 * x", "result = 2 * x", "result = 0"]
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": solutions}])
    api.judge_correctness(file, problems=doubling, store=tmp_path / "s").close()
    verdicts = ask(tmp_path / "s", "SELECT sample, passed FROM correctness ORDER BY sample")
    assert verdicts == list(enumerate([False, True, True, False]))


def test_rates_on_fewer_problems_stand_apart(doubling, tmp_path):
    for name, count in {"few": 1, "all": 40}.items():
        rollouts = [{"instance_id": n, "raw_text": reply_with(case(1, 2))} for n in range(count)]
        write_rows(tmp_path / f"in/{name}.jsonl", rollouts)
    flags = ["--problems", doubling, "--store", tmp_path / "s"]
    printed = in_process("suites", "faithfulness", tmp_path / "in", *flags).stdout
    assert printed.index("\nall ") < printed.index("not comparable") < printed.index("\nfew ")
