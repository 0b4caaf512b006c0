"""The store and the report of `cqbench suites demo`, and what other commands do to it."""

import shutil

import duckdb
import pyarrow.parquet as pq
import pytest

import cqbench as api
from cqbench.suites.problems import EXAMPLE
from tests.browser import MARKUP
from tests.reporting import pages
from tests.suites.doubling import OVERALL
from tests.support import (
    STARTER,
    ask,
    cqbench,
    in_process,
    read_rows,
    reply_with,
    suite_rows,
    write_rows,
)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    cqbench("suites", "demo", "--output-dir", folder)
    return folder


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


def test_sweeps_leave_suites_alone(demo, tmp_path):
    store = shutil.copytree(demo / "store", tmp_path / "store")
    for model in ("careless", "hurried"):
        file, method = STARTER / f"baselines/{model}.jsonl", api.Method(structural_only=True)
        api.sweep(
            {f"my {model}": file}, benchmark="starter", store=store, languages=["c"], method=method
        ).close()
    assert suite_rows(store) == suite_rows(demo / "store")
    assert ("my hurried",) in ask(store, "SELECT model FROM leaderboard")
