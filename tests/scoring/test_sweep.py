"""Sweeps into a store, and the store's life afterwards."""

import json
import re
import shutil
import subprocess
import sys

import pytest

import cqbench as api
from tests.support import (
    CAREFUL,
    HURRIED,
    ROOT,
    STARTER,
    ask,
    in_process,
    read_rows,
    write_rows,
)


def sweep(store, *arguments, benchmark="starter", **options):
    return in_process("sweep", *arguments, "--benchmark", benchmark, "--store", store, **options)


def files(store):
    return {file: file.read_bytes() for file in store.rglob("*.parquet")}


@pytest.fixture(scope="module")
def first_store(tmp_path_factory):
    store = tmp_path_factory.mktemp("sweep") / "store"
    sweep(store, f"mine={HURRIED}")
    return store


@pytest.fixture
def store(first_store, tmp_path):
    return shutil.copytree(first_store, tmp_path / "a [store]'s *")


@pytest.mark.slow
def test_baseline_results_join_and_agree_with_fresh_ones(store):
    assert ask(store, "SELECT model, origin FROM models WHERE ranked ORDER BY model") == [
        *((name, "imported") for name in ("careful", "careless", "hurried")),
        ("mine", "scored"),
        ("reference", "imported"),
    ]
    for view, columns in (
        ("gates", "* EXCLUDE (model, target_function)"),  # which no results file has
        ("findings", "task_id, rule, line, odc_type, cwes, high_severity"),
    ):
        ours, theirs = (
            ask(store, f"SELECT {columns} FROM {view} WHERE model = '{name}' ORDER BY ALL")
            for name in ("mine", "hurried")
        )
        assert ours == theirs
        assert ours


def test_the_manifest_says_how_each_model_was_scored(store):
    manifest = json.loads((store / "manifest.json").read_text())
    entry = manifest["models"]["mine"]
    assert manifest["format_version"] == 3
    assert entry["scoring"]["protocol"] == "corrected"
    assert {"pylint": "3.3.6", "pmd": "7.12.0", "semgrep": "1.120.0"}.items() <= entry[
        "tools"
    ].items()
    digests = [entry["rules_digest"], entry["mappings_digest"], entry["inputs"]["hurried.jsonl"]]
    assert [len(each) for each in digests] == [64] * 3


@pytest.mark.slow
def test_one_more_model_adds_only_that_model(store):
    before = files(store)
    done = sweep(store, f"mine={HURRIED}", f"next={CAREFUL}")
    assert "Already in the store: 1 model" in done.stderr
    assert "next" in done.stdout
    assert before.items() <= files(store).items()
    assert ask(store, "SELECT count(*) FROM comparisons") == [(15 * 4 * 10,)]


def test_a_changed_file_needs_overwrite_but_a_resaved_one_does_not(store, tmp_path):
    before = files(store)
    sweep(store, f"mine={write_rows(tmp_path / 'again.jsonl', read_rows(HURRIED)[::-1])}")
    assert "--overwrite" in sweep(store, f"mine={CAREFUL}", status=2).stderr
    assert "--overwrite" in sweep(store, CAREFUL, status=2).stderr
    assert files(store) == before

    with api.open_store(store) as reader:
        sweep(store, f"mine={CAREFUL}", "--overwrite")
        assert len(reader.table("gates")) == 300
    same = "SELECT max(abs(delta)) FROM comparisons WHERE model = 'careful' AND baseline = 'mine'"
    assert ask(store, same) == [(0.0,)]
    assert ask(store, "SELECT count(*) FROM comparisons") == [(10 * 4 * 10,)]


def test_another_protocol_is_listed_apart_until_the_baselines_are_rescored(tmp_path):
    flags = [f"mine={HURRIED}", "--protocol=published", "--language=c"]
    ranks = (
        "SELECT model FROM leaderboard WHERE language = 'all' AND rank IS NOT NULL ORDER BY model"
    )
    assert "Not ranked" in sweep(tmp_path, *flags).stdout
    assert ask(tmp_path, ranks) == [("mine",)]
    assert ask(tmp_path, "SELECT DISTINCT language FROM gates") == [("c",)]
    assert "Not ranked" not in sweep(tmp_path, *flags, "--rescore-baselines").stdout
    assert len(ask(tmp_path, ranks)) == 5


def test_a_model_with_fewer_languages_has_no_pooled_rank_until_it_has_them_all(store):
    ranked = (
        "SELECT language FROM leaderboard WHERE model = 'part' AND rank IS NOT NULL ORDER BY ALL"
    )
    sweep(store, f"part={CAREFUL}", "--language=c")
    assert ask(store, ranked) == [("c",)]
    sweep(store, f"part={CAREFUL}")
    assert ask(store, ranked) == [("all",), ("c",), ("java",), ("python",)]


def test_the_studys_frozen_results_load(official, tmp_path):
    printed = sweep(tmp_path, benchmark=official).stdout
    assert "study" in printed
    rate = "SELECT clean_strict_at_1 FROM rates WHERE model = 'openai' AND language = 'c'"
    assert ask(tmp_path, rate) == [(0.065,)]


def test_a_store_takes_one_benchmark_and_no_other_folder_is_taken_for_a_store(store, tmp_path):
    for name in ("tasks.jsonl", "references.jsonl"):
        write_rows(tmp_path / "few" / name, read_rows(STARTER / name)[:2])
    few = write_rows(tmp_path / "few.jsonl", read_rows(CAREFUL)[:2])
    assert "other tasks" in sweep(store, few, benchmark=tmp_path / "few", status=2).stderr
    assert "holds other files" in sweep(tmp_path, CAREFUL, status=2).stderr


def test_a_newer_format_is_refused(store):
    manifest = store / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 4}))
    assert "Upgrade" in in_process("sql", "--store", store, "FROM rates", status=2).stderr


def test_a_moved_store_opens_in_stock_duckdb(store):
    script = """
import json, sys
sys.modules["cqbench"] = sys.modules["pyarrow"] = None
import duckdb
duckdb.execute(open("views.sql").read())
names = [name for name, in duckdb.execute("SHOW TABLES").fetchall()]
print(json.dumps({name: len(duckdb.execute(f"FROM {name}").fetchall()) for name in names}))
"""
    counts = json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=store))
    assert {
        "gates",
        "findings",
        "rates",
        "odc_incidence",
        "cwe_incidence",
        "complexity",
        "comparisons",
        "leaderboard",
    } <= set(counts)
    with api.open_store(store) as opened:
        assert counts == {name: len(opened.sql(f"FROM {name}")) for name in counts}
    of_suites = re.findall(r"### `(\w+)`", (ROOT / "docs/reference/suite-views.md").read_text())
    study_views = (ROOT / "docs/reference/study-views.md").read_text()
    of_a_study = re.findall(r"### `(\w+)`\n\n\*Stored", study_views)
    empty = {view for view, count in counts.items() if not count}
    assert empty == {*of_suites, *of_a_study, "filler", "checkpoints"}


def test_sql_formats_keep_text_as_text(store, tmp_path):
    query = tmp_path / "q.sql"
    query.write_text(
        "SELECT '=1+1' AS a, -1.5::DOUBLE AS b, 'x' || chr(27) || '[2J' AS c, sum(2) AS d;",
        "utf-8-sig",
    )
    printed = {
        form: in_process("sql", "--store", store, query, "--format", form).stdout
        for form in ("table", "csv", "json")
    }
    assert json.loads(printed["json"]) == [{"a": "=1+1", "b": -1.5, "c": "x\x1b[2J", "d": 2}]
    assert printed["csv"].splitlines()[1].startswith("'=1+1,-1.5,")
    assert "x\\x1b[2J" in printed["table"]


@pytest.mark.parametrize(
    "query", ["FROM nowhere", "SELECT", "SELECT task_id::INT FROM gates", "-- nothing"]
)
def test_a_wrong_query_is_bad_input(store, query):
    assert in_process("sql", "--store", store, "--", query, status=2).stderr.startswith("Error: ")


def test_python_sweep_with_replies_and_an_awkward_name(store, tmp_path):
    name = "../it's <b>\"; DROP VIEW gates; --"
    task_id, code = read_rows(CAREFUL)[0].values()
    replies = [f"```\n{code}```", "", "<think>"]
    rows = [{"task_id": task_id, "raw_text": reply, "finish_reason": "length"} for reply in replies]
    with api.sweep(
        {name: write_rows(tmp_path / "r.jsonl", rows)}, benchmark="starter", store=store
    ) as swept:
        own = swept.sql(
            "FROM gates JOIN samples USING (model, task_id, sample) WHERE model = ? AND task_id "
            "= ? ORDER BY sample",
            [name, task_id],
        )
    assert own["status"].to_pylist() == ["nontrivial", "empty", "empty"]
    assert own["raw_text"].to_pylist() == replies
    assert (
        "of 62 samples, 60 not submitted (no row, or a failed or empty reply); 3 cut off"
        in sweep(store).stdout
    )


def test_a_structural_sweep_takes_no_ranks_away(store):
    sweep(store, f"shape={CAREFUL}", "--structural-only")
    unranked = "SELECT DISTINCT model, clean_strict_at_1 FROM leaderboard WHERE rank IS NULL"
    assert ask(store, unranked) == [("shape", None)]
