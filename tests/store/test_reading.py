"""An open store in a real program, stores of earlier formats, and damaged ones."""

import io
import json
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pyarrow.parquet as pq
import pytest

import cqbench as api
from tests.support import (
    CAREFUL,
    HURRIED,
    ROOT,
    STARTER,
    ask,
    command_line,
    cqbench,
    quick_sweep,
    read_rows,
    snapshot,
    write_rows,
)

RELEASED = [ROOT / "tests/stores" / name for name in ("format-1", "format-2")]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    quick_sweep({"m": CAREFUL}, folder).close()
    return folder


def test_an_open_store_keeps_its_snapshot(tmp_path):
    with quick_sweep({"m": CAREFUL}, tmp_path) as first:
        before = [first.sql(f"FROM {view} ORDER BY ALL") for view in ("gates", "leaderboard")]
        for _ in range(3):
            quick_sweep({"m": HURRIED}, tmp_path, overwrite=True).close()
        assert [
            first.sql(f"FROM {view} ORDER BY ALL") for view in ("gates", "leaderboard")
        ] == before


def test_queries_from_four_threads(store):
    count = "SELECT count(*) + ? AS n FROM gates"
    with api.open_store(store) as opened, ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda n: opened.sql(count, [n])["n"][0].as_py(), range(40))
        assert list(found) == list(range(100, 140))


def test_a_query_inside_a_stream(store):
    with api.open_store(store) as opened, opened.stream("FROM range(10000)") as batches:
        sizes = [(len(batch), len(opened.table("models"))) for batch in batches]
    assert sum(size for size, _ in sizes) == 10_000
    with pytest.raises(api.CqbenchError, match="closed"):
        opened.sql("SELECT 1")


def test_a_large_query_spills_to_the_disk(store):
    numbered = "SELECT row_number() OVER (ORDER BY hash(range)) AS n FROM range(6000000)"
    query = f"SET memory_limit = '60MB'; SET threads = 1; SELECT max(n) FROM ({numbered})"
    assert ask(store, query) == [(6_000_000,)]


def test_exact_formats(store):
    def printed(form):
        command = command_line("sql", "--store", store, "SELECT '@Override' AS a", "--format", form)
        return subprocess.run(command, capture_output=True, check=True)

    csv, lines, parquet = map(printed, ["csv", "jsonl", "parquet"])
    assert (csv.stdout, b"--format jsonl" in csv.stderr) == (b"a\n'@Override\n", True)
    assert [json.loads(lines.stdout)] == pq.read_table(io.BytesIO(parquet.stdout)).to_pylist()
    assert json.loads(lines.stdout) == {"a": "@Override"}


def test_the_parquet_of_a_failed_query_is_not_valid(store):
    query = "SELECT if(range < 3e6, range, error('late')) FROM range(4e6::INT)"
    command = command_line("sql", "--store", store, query, "--format=parquet")
    done = subprocess.run(command, capture_output=True, check=False)
    assert (done.returncode, done.stdout.endswith(b"PAR1") and len(done.stdout) > 4) == (2, False)


@pytest.mark.parametrize(("table", "is_missing"), [("verdicts", False), ("resamples", True)])
def test_a_damaged_file_is_named(store, tmp_path, table, is_missing):
    copy = shutil.copytree(store, tmp_path / "store")
    file = next(copy.glob(f"data/*/{table}.parquet"))
    file.unlink() if is_missing else file.write_bytes(file.read_bytes()[:100])
    done = cqbench("report", "--store", copy, "--output-dir", tmp_path / "report", status=2)
    assert str(file) in done.stderr
    with pytest.raises(api.InputError, match=file.parent.name):
        ask(copy, f"FROM {table}")


def stock_rows(store, monkeypatch):
    """Every table's rows, by the store's own views.sql."""
    monkeypatch.chdir(store)
    with duckdb.connect() as stock:
        stock.execute((store / "views.sql").read_text())
        tables = {file.stem for file in store.glob("data/*/*.parquet")}
        return {table: stock.sql(f"FROM {table} ORDER BY ALL").to_arrow_table() for table in tables}


@pytest.mark.parametrize("released", RELEASED, ids=lambda folder: folder.name)
@pytest.mark.slow
def test_a_released_store_opens_whole_and_takes_more(released, tmp_path, monkeypatch):
    def holds_all(stored):
        with api.open_store(store) as opened:
            for table, rows in stored.items():
                now = opened.table(table).select(rows.column_names).to_pylist()
                assert all(row in now for row in rows.to_pylist()), table

    store = shutil.copytree(released, tmp_path / "store")
    stored, before = stock_rows(store, monkeypatch), snapshot(store)
    holds_all(stored)
    cqbench("report", "--store", store, "--output-dir", tmp_path / "report")
    assert snapshot(store) == before

    for name in ("tasks.jsonl", "references.jsonl"):
        write_rows(tmp_path / "benchmark" / name, read_rows(STARTER / name)[:2])
    held = write_rows(tmp_path / "hurried.jsonl", read_rows(HURRIED)[:2])
    flags = ["--benchmark", tmp_path / "benchmark", "--store", store]
    ranks = "SELECT DISTINCT model FROM leaderboard WHERE rank IS NOT NULL ORDER BY model"
    cqbench("sweep", f"new={held}", *flags)
    stored["models"] = stored["models"].drop_columns("ranked")
    holds_all(stored)
    holds_all(stock_rows(store, monkeypatch))
    # Rows of an earlier revision of `corrected` are ranked again once they are scored again.
    assert ask(store, ranks) == [("new",)]
    assert "Already in the store: 1 " in cqbench("sweep", held, f"new={held}", *flags).stderr
    assert ask(store, ranks) == [("hurried",), ("new",)]


def test_a_released_stores_suites(tmp_path):
    store = shutil.copytree(RELEASED[1], tmp_path / "store")
    overall = "FROM pass_at_k WHERE library = 'all' AND perturbation_type = 'all' AND k = 1"
    assert ask(store, f"SELECT model, pass_at_k, pass_at_k_lo {overall}") == [
        ("coder", 0.5, 0.35),
        ("partial", pytest.approx(0.6 / 8), None),
    ]
    rollouts = {"careful": STARTER / "suites/rollouts/hurried.jsonl"}
    api.judge_faithfulness(rollouts, problems="example", store=store, overwrite=True).close()
    [copy] = store.glob("faithfulness/*/*/data.parquet")
    assert pq.read_metadata(copy).num_rows == 47
    assert ask(store, "FROM agreement") == []


def test_ctrl_c_in_a_query_is_a_keyboard_interrupt(store):
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    with api.open_store(store) as opened:
        opened.sql("SELECT 1")
        started = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        with pytest.raises(KeyboardInterrupt):
            opened.sql("SELECT sum(hash(range)) FROM range(3e10::BIGINT)")
        assert time.monotonic() - started < 10
        signal.signal(signal.SIGALRM, before)
        assert opened.sql("SELECT ? AS n", [3]).to_pylist() == [{"n": 3}]
        with pytest.raises(api.InputError, match="Give a list"):
            opened.sql("SELECT ?", 3)
