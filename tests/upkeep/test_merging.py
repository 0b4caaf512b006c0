"""`store merge` gives the store of one sweep, and only reads the other."""

import shutil
import subprocess

import pytest

from cqbench import Method
from tests.support import ask, command_line, snapshot, suite_rows
from tests.upkeep.stores import RELEASED, rows, run


def test_a_merge_equals_one_sweep_and_a_second_changes_nothing(workshop, tmp_path):
    store, other = workshop.copy(tmp_path / "store", b="reference"), workshop.fresh(a="careful")
    before = snapshot(other), sorted(other.rglob("*"))
    assert "Added 1 model." in run("merge", store, other).stderr
    assert rows(store) == rows(workshop.fresh(a="careful", b="reference"))
    merged = snapshot(store)
    assert "Nothing changed" in run("merge", store, other).stderr
    assert snapshot(store) == merged
    assert (snapshot(other), sorted(other.rglob("*"))) == before


def test_clashes_and_other_tasks_are_refused(workshop, store):
    before = snapshot(store)
    published = Method(protocol="published", structural_only=True)
    models = {"a": workshop.files["careful"], "b": workshop.files["careful"]}
    clashing = workshop.sweep(store.parent / "clashing", models, method=published)
    told = run("merge", store, clashing, status=2).stderr
    assert "'a' under another protocol" in told
    assert "'b' with other predictions" in told
    assert "different tasks" in run("merge", store, RELEASED / "format-1", status=2).stderr
    assert "another store" in run("merge", store, store, status=2).stderr
    assert "not a store" in run("merge", store, store.parent / "absent", status=2).stderr
    assert snapshot(store) == before


@pytest.mark.heavy
def test_languages_that_were_scored_apart_are_joined(workshop, tmp_path):
    model = {"a": workshop.files["careful"]}
    java = workshop.sweep(tmp_path / "java", model, languages=["java"])
    store = workshop.copy(tmp_path / "store", a="careful")
    run("merge", store, java)
    assert rows(store) == rows(workshop.sweep(java, model))


@pytest.mark.parametrize("version", [pytest.param(1, marks=pytest.mark.heavy), 2])
def test_a_released_store_is_merged_into_a_new_one(tmp_path, version):
    other = shutil.copytree(RELEASED / f"format-{version}", tmp_path / "other")
    before = snapshot(other)
    run("merge", tmp_path / "new", other)
    assert snapshot(other) == before
    for view in ("gates", "leaderboard", "comparisons", "suite_estimates"):
        query = f"FROM {view} ORDER BY ALL"
        assert ask(tmp_path / "new", query) == ask(other, query)
    assert suite_rows(tmp_path / "new") == suite_rows(other)
    assert len(list(tmp_path.glob("new/faithfulness/**/*.parquet"))) == version - 1


def test_results_of_suites_are_merged_unless_they_clash(tmp_path):
    whole = RELEASED / "format-2"
    store = shutil.copytree(whole, tmp_path / "store")
    run("remove", store, "coder")
    run("rename", store, "partial", "coder")
    told = run("merge", store, whole, status=2).stderr
    assert "the correctness of 'coder' from different samples" in told
    run("rename", store, "coder", "partial")
    assert "Added 2 suites results." in run("merge", store, whole).stderr
    assert suite_rows(store) == suite_rows(whole)


@pytest.mark.heavy
def test_two_changes_at_once_both_arrive(workshop, tmp_path):
    store = workshop.copy(tmp_path / "store", a="careful")
    changes = [("rename", "a", "z"), ("merge", workshop.fresh(b="reference"))]
    runs = [subprocess.Popen(command_line("store", *each, "--store", store)) for each in changes]
    assert [each.wait() for each in runs] == [0, 0]
    assert rows(store) == rows(workshop.fresh(z="careful", b="reference"))
