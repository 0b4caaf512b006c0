"""`store rename` and `remove` leave the store that a sweep of the same models would build."""

import shutil

import pytest

from cqbench import Method, open_store
from tests.support import ask, quick_sweep, snapshot, suite_rows, write_rows
from tests.upkeep.stores import RELEASED, rows, run, strays

COPY = "faithfulness/domain=ds1000/model={}/data.parquet"


def test_a_renamed_model_has_the_statistics_of_its_new_name(workshop, store):
    """Its pairs turn round, and the seeds hold the names."""
    run("rename", store, "a", "z")
    assert rows(store) == rows(workshop.fresh(z="careful", b="reference"))
    assert strays(store) == set()
    before = snapshot(store)
    workshop.sweep(store, {"z": workshop.files["careful"]})
    assert snapshot(store) == before


def test_a_removed_model_leaves_no_trace(workshop, store):
    run("remove", store, "a")
    assert rows(store) == rows(workshop.fresh(b="reference"))
    assert strays(store) == set()


def test_refusals_change_nothing(store, tmp_path):
    before = snapshot(store)
    for arguments, message in [
        (("rename", "a", "b"), "has a model 'b'"),
        (("rename", "a", ""), "cannot name a model"),
        (("rename", "careles", "x"), "Did you mean 'careless'?"),
        (("remove", "a", "nobody"), "no model 'nobody'"),
    ]:
        assert message in run(arguments[0], store, *arguments[1:], status=2).stderr
    assert snapshot(store) == before
    assert "not a store" in run("remove", tmp_path / "absent", "a", status=2).stderr
    assert not (tmp_path / "absent").exists()


def test_a_sweep_knows_a_renamed_baseline(workshop, store):
    run("rename", store, "careless", "theirs")
    workshop.sweep(store, [])
    assert ask(store, "SELECT model FROM models") == [("a",), ("b",), ("theirs",)]


def test_a_removed_baseline_stays_out_until_a_sweep_of_no_model(workshop, store):
    run("remove", store, "careless")
    workshop.sweep(store, {"a": workshop.files["careful"]})
    assert ask(store, "SELECT model FROM models") == [("a",), ("b",)]
    workshop.sweep(store, [])
    assert rows(store) == rows(workshop.fresh(a="careful", b="reference"))


def test_an_open_store_keeps_its_rows(store):
    with open_store(store) as opened:
        before = opened.sql("FROM gates ORDER BY ALL")
        run("remove", store, "a")
        run("rename", store, "b", "c")
        assert opened.sql("FROM gates ORDER BY ALL") == before
    run("rename", store, "c", "d")
    assert strays(store) == set()


@pytest.mark.heavy
def test_removing_the_last_sweep_gives_the_ranks_back(workshop, store):
    published = Method(protocol="published", structural_only=True)
    workshop.sweep(store, {"odd": workshop.files["careful"]}, method=published)
    run("rename", store, "odd", "other")
    run("remove", store, "other")
    assert rows(store) == rows(workshop.fresh(a="careful", b="reference"))


def test_an_emptied_store_takes_any_tasks_and_those_of_no_benchmark_follow_the_models(
    store, tmp_path
):
    run("remove", store, "a", "b", "careless")
    assert rows(store) == {}
    files = {
        name: write_rows(tmp_path / f"{name}.jsonl", [{"id": name, "code": "x = 1"}])
        for name in "pq"
    }
    quick_sweep(files, store, benchmark=None).close()
    run("remove", store, "p")
    assert ask(store, "SELECT task_id FROM tasks") == [("q",)]


def test_a_damaged_model_can_be_removed_and_blocks_other_changes(workshop, store):
    with open_store(store) as opened:
        (store / opened.manifest.models["a"]["folder"] / "verdicts.parquet").unlink()
    for arguments in (("rename", store, "b", "c"), ("remove", store, "b")):
        assert "store check" in run(*arguments, status=2).stderr
    run("remove", store, "a")
    assert rows(store) == rows(workshop.fresh(b="reference"))


@pytest.mark.parametrize("version", [1, pytest.param(2, marks=pytest.mark.heavy)])
def test_a_released_store_is_renamed_and_back(tmp_path, version):
    released = RELEASED / f"format-{version}"
    store = shutil.copytree(released, tmp_path / "store")
    run("rename", store, "careless", "zed")
    run("rename", store, "zed", "careless")
    query = "FROM comparisons JOIN rates USING (model, language) ORDER BY ALL"
    assert ask(store, query) == ask(released, query) != []
    assert rows(store)["verdicts"] == rows(released)["verdicts"]


def test_the_tables_of_suites_and_their_copies_follow(tmp_path):
    store = shutil.copytree(RELEASED / "format-2", tmp_path / "store")
    before, name = suite_rows(store), "it's/temp=0.6"
    run("rename", store, "careful", name)
    assert repr(suite_rows(store)) != repr(before)
    assert {table: sorted(map(repr, own)) for table, own in suite_rows(store).items()} == {
        table: sorted(repr({k: name if v == "careful" else v for k, v in r.items()}) for r in own)
        for table, own in before.items()
    }
    copies = [str(file.relative_to(store)) for file in store.glob("faithfulness/**/*.parquet")]
    assert copies == [COPY.format("it%27s/temp=0.6")]

    assert "agreement of 'coder'" in run("remove", store, name).stderr
    kept = {table for table, own in suite_rows(store).items() if own}
    assert kept == {"problems", "correctness", "suite_intervals"}
    assert not (store / "faithfulness").exists()
    run("remove", store, "coder", "partial")
    assert not any(suite_rows(store).values())
    assert rows(store)["verdicts"] == rows(RELEASED / "format-2")["verdicts"]
