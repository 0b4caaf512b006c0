"""A store that has lost a file is mended in place, and never gives a part of its rows."""

import shutil
from contextlib import chdir

import duckdb
import pytest

import cqbench as api
from cqbench.store.transaction import Transaction
from tests.support import (
    CAREFUL,
    HURRIED,
    ROOT,
    STARTER,
    ask,
    in_process,
    quick_sweep,
    read_rows,
    snapshot,
    write_rows,
)

MODELS = {"a": CAREFUL, "b": HURRIED}
SOLUTIONS = [{"instance_id": 0, "code": "result = 0"}]


def contents(store):
    """The rows of every table that the store has."""
    with api.open_store(store) as opened:
        return {name: opened.sql(f"FROM {name} ORDER BY ALL") for name in opened.manifest.files()}


def file_of(store, table, model=None):
    with api.open_store(store) as opened:
        if model:
            return store / opened.manifest.models[model]["folder"] / f"{table}.parquet"
        return store / opened.manifest.files()[table][0]


def cut_short(file):
    file.write_bytes(file.read_bytes()[:100])


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    quick_sweep(MODELS, folder).close()
    return folder


@pytest.fixture
def store(whole, tmp_path):
    return shutil.copytree(whole, tmp_path / "store")


@pytest.mark.parametrize(
    ("table", "model", "overwrite"),
    [
        ("verdicts", "a", True),
        ("samples", "a", False),
        ("verdicts", "careless", False),
        ("resamples", None, False),
    ],
)
def test_sweeping_again_mends_a_file_that_was_cut_short(whole, store, table, model, overwrite):
    cut_short(file_of(store, table, model))
    quick_sweep(MODELS, store, overwrite=overwrite).close()
    assert contents(store) == contents(whole)


def test_a_sweep_names_the_damaged_models_that_it_was_not_given(store):
    file_of(store, "findings", "b").unlink()
    before = snapshot(store)
    for given, languages in (({"a": CAREFUL}, ["python"]), (MODELS, ["c"])):
        with pytest.raises(api.InputError, match="a file of 'b' is missing"):
            quick_sweep(given, store, languages=languages, overwrite=True)
    assert snapshot(store) == before


@pytest.mark.slow
def test_judging_again_mends_the_tables_of_suites(tmp_path):
    solutions, store = write_rows(tmp_path / "m.jsonl", SOLUTIONS), tmp_path / "store"
    api.judge_correctness(solutions, problems="example", store=store).close()
    before = contents(store)
    for table in ("correctness", "problems"):
        cut_short(file_of(store, table))
        api.judge_correctness(solutions, problems="example", store=store).close()
        assert contents(store) == before


def test_a_snapshot_whose_tables_are_gone_is_an_error(store, monkeypatch):
    """As on S3 after seven days. Stock DuckDB holds no lock either."""
    monkeypatch.setattr(Transaction, "_may_be_read", lambda *_: False)
    with api.open_store(store) as opened, chdir(store), duckdb.connect() as stock:
        stock.execute((store / "views.sql").read_text())
        count = "SELECT count(*) FROM gates"
        assert stock.sql(count).fetchall() == [(opened.sql(count)[0][0].as_py(),)]
        for _ in range(2):
            quick_sweep({"b": CAREFUL}, store, overwrite=True).close()
        for query in (count, "FROM leaderboard"):
            with pytest.raises(api.InputError, match="open the store again"):
                opened.sql(query)
            with pytest.raises(duckdb.IOException):
                stock.sql(query).fetchall()


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.slow
def test_a_released_store_that_lost_its_manifest_is_recovered(tmp_path, version):
    released = ROOT / f"tests/stores/format-{version}"
    store = shutil.copytree(released, tmp_path / "store")
    (store / "manifest.json").unlink()
    assert "store recover" in in_process("sql", "--store", store, "FROM gates", status=2).stderr
    in_process("store", "recover", "--store", store)
    assert contents(store) == contents(released)
    assert "Nothing changed" in in_process("store", "recover", "--store", store).stderr
    in_process("report", "--store", store, "--output-dir", tmp_path / "report")

    for name in ("tasks.jsonl", "references.jsonl"):
        write_rows(tmp_path / "benchmark" / name, read_rows(STARTER / name)[:2])
    answers = write_rows(tmp_path / "hurried.jsonl", read_rows(HURRIED)[:2])
    with pytest.raises(api.InputError, match="recovered manifest"):
        quick_sweep(answers, store, benchmark=tmp_path / "benchmark")
    quick_sweep({"new": answers}, store, benchmark=tmp_path / "benchmark").close()
    solutions = write_rows(tmp_path / "new.jsonl", SOLUTIONS)
    api.judge_correctness(solutions, problems="example", store=store).close()
    for view in ("models", "correctness", "agreement_runs"):
        earlier = f"FROM {view} WHERE model <> 'new' ORDER BY ALL"
        assert ask(store, earlier) == ask(released, earlier)


def test_only_a_store_is_recovered(tmp_path):
    (tmp_path / "manifest.json").write_text("mine")
    for folder in (tmp_path, tmp_path / "absent"):
        in_process("store", "recover", "--store", folder, status=2)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
