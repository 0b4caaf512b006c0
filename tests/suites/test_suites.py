"""The commands of `cqbench suites` that fill a store, and the views and the report over it."""

import math
import shutil
import signal
import subprocess

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy import stats

import cqbench as api
from cqbench.suites.problems import EXAMPLE
from tests.browser import MARKUP
from tests.reporting import pages
from tests.support import (
    ROOT,
    STARTER,
    ask,
    command_line,
    cqbench,
    in_process,
    read_rows,
    reply_with,
    suite_rows,
    wait_for,
    write_rows,
)

OVERALL = "library = 'all' AND perturbation_type = 'all'"
RELEASED_GATES = "SELECT model, task_id, defects_total, vulns_total FROM gates ORDER BY ALL"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    cqbench("suites", "demo", "--output-dir", folder)
    return folder


@pytest.fixture(scope="module")
def doubling(tmp_path_factory):
    """Forty problems that need no library: double `x`."""
    context = (
        "exec_context = 'x = test_input\\n[insert]'\n"
        "def test_execution(solution):\n"
        "    names = {'test_input': 21}\n"
        "    exec(exec_context.replace('[insert]', solution), names)\n"
        "    assert names['result'] == 42\n"
    )
    kinds = [{"library": "ab"[n % 2], "perturbation_type": "Origin"} for n in range(40)]
    rows = [
        {
            "code_context": context,
            "reference_code": "result = 2 * x",
            "metadata": {"problem_id": n, **kind},
        }
        for n, kind in enumerate(kinds)
    ]
    return write_rows(tmp_path_factory.mktemp("problems") / "doubling.jsonl", rows)


def case(x, result):
    return {"setup": f"x = {x}", "check": f"assert result == {result}"}


def test_the_example(demo):
    store = demo / "store"
    columns = "model, suites, parsed, tests, assertion_pass_rate, phi_parsed, phi_all"
    assert ask(store, f"SELECT {columns} FROM suite_rates WHERE {OVERALL}") == [
        ("careful", 24, 23, 67, 57 / 67, 13 / 23, 13 / 24),
        ("hurried", 24, 21, 47, 26 / 47, 3 / 21, 3 / 24),
    ]
    kinds = ask(store, f"SELECT kind, tests FROM error_kinds WHERE model = 'hurried' AND {OVERALL}")
    assert kinds[:3] == [("AssertionError", 9), ("NameError", 8), ("KeyError", 2)]
    assert ask(store, "SELECT sum(passed::INT), count(*) FROM correctness") == [(20, 40)]
    # Right values, but by a loop, which `test_string` forbids.
    assert ask(store, "SELECT passed FROM correctness WHERE (instance_id, sample) = (4, 1)") == [
        (False,)
    ]
    assert "| hurried | Numpy | 12.5% (" in (demo / "report/report.md").read_text()


@pytest.mark.slow
def test_the_report_says_why_tests_fail(demo, page):
    page.goto((demo / "report/report.html").as_uri())
    part = pages.section(page, "Why tests fail")
    _, libraries, _ = map(pages.rows_of, part.locator("table").all())
    counted = ask(
        demo / "store",
        "SELECT library, count_if(NOT ref_pass)::INT AS failed, count(*) AS tests "
        "FROM faithfulness JOIN problems USING (instance_id) WHERE model = 'hurried' "
        "GROUP BY library ORDER BY failed / tests DESC, library",
    )
    assert [row[1:5] for row in libraries if row[0] == "hurried"] == [
        [library, f"{failed / tests:.1%} too few problems", str(failed), str(tests)]
        for library, failed, tests in counted
    ]
    part.locator(".rule summary", has_text="NameError").click()
    failures = ask(demo / "store", "SELECT error, check_code FROM faithfulness WHERE NOT ref_pass")
    examples = {
        (example.locator("p").inner_text(), example.locator("mark").inner_text())
        for example in part.locator("figure:visible").all()
    }
    assert len(examples) == 3
    assert examples <= {failure for failure in failures if failure[0].startswith("NameError")}
    assert {"Perturbation type", "Surface"} < set(pages.terms_of(part))
    assert pages.intervals_without_width(demo / "report") == []
    pages.check_print(page)
    pages.check_accessibility(page)
    pages.check_widths(page)


@pytest.mark.slow
def test_hostile_tests_and_errors_are_text_in_the_report(doubling, page, tmp_path):
    check = f"assert result == 0, {MARKUP!r}"
    reply = reply_with({"setup": "x = 1", "check": check})
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": reply}])
    api.judge_faithfulness({MARKUP: file}, problems=doubling, store=tmp_path / "store").close()
    in_process("report", "--store", tmp_path / "store", "--output-dir", tmp_path / "report")
    page.goto((tmp_path / "report/report.html").as_uri())
    shown = page.locator("figure b, figure p, figure mark").all_text_contents()
    assert shown == [MARKUP, f"AssertionError: {MARKUP}", check]
    assert page.locator("script, img").count() == 0


def test_stock_duckdb_gives_the_same(demo, monkeypatch):
    monkeypatch.chdir(demo / "store")
    with duckdb.connect() as stock:
        stock.execute((demo / "store/views.sql").read_text())
        for view in ("suite_rates", "error_kinds", "pass_at_k", "agreement", "leaderboard"):
            assert stock.sql(f"FROM {view}").fetchall() == ask(demo / "store", f"FROM {view}")


def test_written_verdicts_load_into_the_same_views(demo, tmp_path):
    shutil.copytree(demo / "store/faithfulness", tmp_path / "set/faithfulness")
    file = tmp_path / "set/faithfulness/domain=ds1000/model=careful/data.parquet"
    assert {"instance_id", "sample", "test_idx", "ref_pass", "error"} < set(
        pq.read_schema(file).names
    )
    settings = {"problems": "example", "overwrite": True, "store": tmp_path / "store"}
    api.import_verdicts(tmp_path / "set", **settings).close()
    known = "SELECT assertion_pass_rate, phi_parsed, phi_parsed_lo FROM suite_rates"
    assert ask(tmp_path / "store", known) == ask(demo / "store", known)
    assert set(ask(tmp_path / "store", "SELECT parse_rate, phi_all FROM suite_rates")) == {
        (None, None)
    }
    in_process("report", "--store", tmp_path / "store", "--output-dir", tmp_path / "report")

    api.parse_suites(EXAMPLE / "rollouts", output_dir=tmp_path / "set")
    api.import_verdicts(tmp_path / "set", **settings).close()
    for view in ("FROM suite_rates", "FROM error_kinds"):
        assert ask(tmp_path / "store", view) == ask(demo / "store", view)

    api.judge_faithfulness(tmp_path / "set", **settings).close()
    assert (
        suite_rows(tmp_path / "store")["faithfulness"] == suite_rows(demo / "store")["faithfulness"]
    )

    pq.write_table(pq.read_table(file, partitioning=None).slice(1), file)
    with pytest.raises(api.InputError, match="sample 0 of problem 0"):
        api.import_verdicts(tmp_path / "set", **settings)


def test_verdict_files_follow_the_store(doubling, tmp_path):
    settings = {"problems": doubling, "store": tmp_path / "s"}
    file = write_rows(
        tmp_path / "模型.jsonl", [{"instance_id": 0, "raw_text": reply_with(case(1, 2))}]
    )
    for output in (None, tmp_path / "set", tmp_path / "set"):
        api.judge_faithfulness(file, output_dir=output, **settings).close()
    write_rows(file, [{"instance_id": 0, "test_idx": 0, "ref_pass": False}])
    api.import_verdicts(file, overwrite=True, **settings).close()
    for root, passed in {"s": False, "set": True}.items():
        copy = tmp_path / root / "faithfulness/domain=ds1000/model=模型/data.parquet"
        assert pq.read_table(copy, partitioning=None)["ref_pass"].to_pylist() == [passed]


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


@pytest.mark.slow
def test_an_interrupted_run_resumes(doubling, tmp_path):
    slow = [
        reply_with(case(n, 2 * n + n % 2) | {"setup": f"x = {n}; import time; time.sleep(0.05)"})
        for n in range(40)
    ]
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": text} for text in slow])
    judge = ["suites", "faithfulness", file, "--problems", doubling, "--no-cache", "--store"]
    run = subprocess.Popen(command_line(*judge, tmp_path / "a", "--shard-size=1", "--workers=1"))
    wait_for(lambda: list(tmp_path.glob("a/unfinished/*/*.parquet")))
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    other = write_rows(tmp_path / "other.jsonl", [{"instance_id": 1, "code": "x"}])
    api.judge_correctness(other, problems=doubling, store=tmp_path / "a").close()
    api.judge_correctness(other, problems=doubling, store=tmp_path / "b").close()
    assert "resumed" in cqbench(*judge, tmp_path / "a").stderr
    cqbench(*judge, tmp_path / "b", "--address=local")
    assert suite_rows(tmp_path / "a") == suite_rows(tmp_path / "b")
    assert ask(tmp_path / "a", "SELECT sum(ref_pass::INT) FROM faithfulness") == [(20,)]
    assert not (tmp_path / "a/unfinished").exists()


def test_a_store_keeps_what_it_has(demo, doubling, tmp_path):
    store = shutil.copytree(demo / "store", tmp_path / "store")
    before, solutions = suite_rows(store), read_rows(EXAMPLE / "solutions/coder.jsonl")

    def judge(own, *flags, problems="example", status=0):
        file = write_rows(tmp_path / "coder.jsonl", own)
        return in_process(
            "suites",
            "correctness",
            file,
            "--problems",
            problems,
            "--store",
            store,
            *flags,
            status=status,
        ).stderr

    assert "Already in the store" in judge(solutions[::-1])
    assert "from different samples" in judge(solutions[1:], status=2)
    assert "--timeout 120" in judge(solutions, "--timeout=5", status=2)
    assert "other problems" in judge(solutions, problems=doubling, status=2)
    assert "unknown problem 99" in judge([{"instance_id": 99, "code": ""}], status=2)
    assert suite_rows(store) == before


@pytest.mark.parametrize("context", ["", "def test_execution(:"])
@pytest.mark.parametrize("judge", [api.judge_correctness, api.judge_faithfulness])
def test_a_broken_problem_is_not_held_against_a_model(doubling, tmp_path, context, judge):
    problems = write_rows(
        tmp_path / "p.jsonl", [read_rows(doubling)[0] | {"code_context": context}]
    )
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": reply_with("")}])
    with pytest.raises(api.InputError, match="roblem 0"):
        judge(file, problems=problems, store=tmp_path / "s")


def test_a_missing_data_set_is_refused(doubling, tmp_path):
    problem = read_rows(doubling)[0]
    problem["code_context"] += (
        "# sns.load_dataset('mine')\nassert open('/seaborn-data/mine.csv').read() == 'a'"
    )
    settings = {"problems": write_rows(tmp_path / "p.jsonl", [problem]), "store": tmp_path / "s"}
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": "result = 2 * x"}])
    with pytest.raises(api.InputError, match="SEABORN_DATA"):
        api.judge_correctness(file, **settings)
    (tmp_path / "seaborn-data").mkdir()
    for content in "ab":  # the cache must tell them apart
        (tmp_path / "seaborn-data/mine.csv").write_text(content)
        api.judge_correctness(file, overwrite=True, **settings).close()
        assert ask(tmp_path / "s", "SELECT passed FROM correctness") == [(content == "a",)]


def test_a_store_of_format_1_opens_whole_and_takes_suites(tmp_path):
    store = shutil.copytree(ROOT / "tests/stores/format-1", tmp_path / "store")
    released = [
        ("careless", "python:read-config", 5, 1),
        ("careless", "python:write-atomically", 1, 3),
        ("hurried", "python:read-config", 1, 0),
        ("hurried", "python:write-atomically", 0, 1),
    ]
    assert ask(store, RELEASED_GATES) == released
    name = "<b>&'|=x"
    for _ in range(2):  # the second commit removes what the first no longer lists
        api.judge_correctness(
            {name: EXAMPLE / "solutions"}, problems="example", store=store, overwrite=True
        ).close()
    assert ask(store, RELEASED_GATES) == released
    assert len(ask(store, "FROM comparisons")) == 20
    in_process("report", "--store", store, "--output-dir", tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text()
    assert "Leaderboard" in page
    assert "&lt;b&gt;&amp;" in page
    assert name not in page


def test_sweeps_leave_suites_alone(demo, tmp_path):
    store = shutil.copytree(demo / "store", tmp_path / "store")
    for model in ("careless", "hurried"):
        file, method = STARTER / f"baselines/{model}.jsonl", api.Method(structural_only=True)
        api.sweep(
            {f"my {model}": file}, benchmark="starter", store=store, languages=["c"], method=method
        ).close()
    assert suite_rows(store) == suite_rows(demo / "store")
    assert ("my hurried",) in ask(store, "SELECT model FROM leaderboard")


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


def test_agreement_does_not_outlive_its_solutions(doubling, tmp_path):
    settings = {"problems": doubling, "store": tmp_path / "s"}
    suites = write_rows(tmp_path / "t.jsonl", [{"instance_id": 0, "raw_text": reply_with("")}])
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": "result = 2 * x"}])
    api.judge_agreement({"m": file, "other": file}, suites=suites, **settings).close()
    api.judge_correctness(file, overwrite=True, **settings).close()
    assert ask(tmp_path / "s", "SELECT model FROM agreement_runs ORDER BY 1") == [
        ("m",),
        ("other",),
    ]
    write_rows(file, [{"instance_id": 0, "code": "result = 0"}])
    api.judge_correctness(file, overwrite=True, **settings).close()
    assert ask(tmp_path / "s", "SELECT model FROM agreement_runs") == [("other",)]


def test_suites_read_what_sweeps_read(doubling, tmp_path):
    body = {"choices": [{"message": {"content": "```python\nresult = 2 * x\n```"}}]}
    batch = [{"custom_id": "0", "error": "busy"}, {"custom_id": "0", "response": {"body": body}}]
    named = [{"number": 0, "answer": "result = 2 * x"}]
    flags = ["--problems", doubling, "--store", tmp_path / "s"]
    in_process("suites", "correctness", write_rows(tmp_path / "a.jsonl", batch), *flags)
    flags += ["--id-column=number", "--code-column=answer"]
    in_process("suites", "correctness", write_rows(tmp_path / "b.jsonl", named), *flags)
    passed = "SELECT model, passed FROM correctness ORDER BY 1"
    assert ask(tmp_path / "s", passed) == [("a", True), ("b", True)]
