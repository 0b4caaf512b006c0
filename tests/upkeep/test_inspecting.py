"""`store list`, `check` and `export`, which only read."""

import csv
import json
import shutil

import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

from cqbench import import_verdicts, open_store
from tests.support import ask, benchmark_flags, in_process, read_rows, snapshot, write_rows
from tests.upkeep.stores import RELEASED, answers, run, starter_rows

FORMAT_2 = RELEASED / "format-2"


def file_of(store, model, table):
    with open_store(store) as opened:
        return store / opened.manifest.models[model]["folder"] / f"{table}.parquet"


def test_list_has_a_row_for_each_model_and_job():
    listed = json.loads(run("list", FORMAT_2, "--format=json").stdout)
    assert [tuple(row[key] for key in ("model", "job", "origin", "samples")) for row in listed] == [
        ("careless", "scoring", "scored", 2),
        ("hurried", "scoring", "scored", 2),
        ("reference", "scoring", "imported", 2),
        ("coder", "agreement", "scored", 40),
        ("coder", "correctness", "scored", 40),
        ("partial", "correctness", "scored", 5),
        ("careful", "faithfulness", "scored", 24),
    ]


def test_check_passes_whole_stores_and_writes_nothing(store):
    for each in (store, RELEASED / "format-1", FORMAT_2):
        before = snapshot(each)
        assert "no fault" in run("check", each).stdout
        assert snapshot(each) == before


def test_check_names_a_missing_file_and_a_changed_byte(store):
    file_of(store, "a", "findings").unlink()
    file = file_of(store, "b", "samples")
    column = pq.read_metadata(file).row_group(0).column(5)
    content = bytearray(file.read_bytes())
    content[column.data_page_offset - 10] ^= 1
    file.write_bytes(content)
    first, second = run("check", store, status=3).stdout.splitlines()
    assert first.startswith("'a': ")
    assert first.endswith("findings.parquet is missing.")
    assert second.startswith("'b': ")
    assert "checksum" in second
    query = "SELECT code FROM samples WHERE model = 'b'"
    assert "checksum" in in_process("sql", "--store", store, query, status=2).stderr


def test_check_finds_tables_that_contradict_one_another(store):
    verdicts = file_of(store, "a", "verdicts")
    table = pq.read_table(verdicts)
    pq.write_table(table.filter(pc.field("strict_nontrivial")), verdicts)
    shutil.copy(file_of(store, "careless", "verdicts"), file_of(store, "b", "verdicts"))
    assert run("check", store, status=3).stdout.splitlines() == [
        "'a': its samples and its verdicts do not match.",
        "'a': its statistics are not those of its verdicts.",
        "'b': its samples and its verdicts do not match.",
        "'b': the manifest lists it, and it has no verdicts.",
        "'careless': a sample has several verdicts.",
    ]


def test_exported_results_are_those_of_evaluate(workshop, tmp_path):
    twice = write_rows(tmp_path / "twice.jsonl", answers("careful") * 2)
    models = {"../a": workshop.files["careful"], "twice": twice}
    store, output = workshop.sweep(tmp_path / "store", models, languages=[]), tmp_path / "out"
    run("export", store, "--output-dir", output)
    flags = ["--predictions", models["../a"], "--output", tmp_path / "own.jsonl"]
    in_process("evaluate", *benchmark_flags(workshop.benchmark), *flags, "--structural-only")
    own = read_rows(tmp_path / "own.jsonl")
    assert read_rows(output / "%2E.%2Fa.jsonl") == own
    assert read_rows(output / "twice.jsonl") == [r | {"sample": n} for r in own for n in (0, 1)]
    findings = [row["defect_findings"] for row in read_rows(output / "careless.jsonl")]
    assert findings == [row["defect_findings"] for row in starter_rows("results/careless")]


@pytest.mark.slow
def test_an_export_with_several_samples_is_read_as_the_store_has_it(workshop, tmp_path):
    both = write_rows(tmp_path / "both.jsonl", answers("careful") + answers("reference")[1:])
    store, output = workshop.sweep(tmp_path / "store", [both], languages=[]), tmp_path / "out"
    run("export", store, "--output-dir", output)
    file, table = output / "both.jsonl", tmp_path / "comparison.csv"
    in_process("compare", "--submission", file, "--baseline", file, "--output", table)
    with table.open() as lines:
        compared = {
            row["language"]: float(row["submission"])
            for row in csv.DictReader(lines)
            if row["metric"] == "strict_nontrivial_rate"
        }
    query = "SELECT language, strict_nontrivial_rate FROM rates WHERE model = 'both'"
    rates = dict(ask(store, query))
    assert compared == pytest.approx({name: rates[name] for name in ("java", "python")})
    flags = ["--results", file, "--predictions", both, "--model-name=both"]
    in_process("report", *flags, "--output-dir", tmp_path / "r")
    assert f"{rates['all']:.1%}" in (tmp_path / "r/report.md").read_text()

    tasks = write_rows(tmp_path / "tasks.jsonl", starter_rows("tasks")[:-1])
    fewer = tmp_path / "fewer.jsonl"
    in_process("subset-results", "--tasks", tasks, "--results", file, "--output", fewer)
    assert read_rows(fewer) == read_rows(file)[:-2]
    flags = ["--submission", file, "--baseline", fewer, "--output", table, "--overwrite"]
    assert "no row for" in in_process("compare", *flags, status=2).stderr


def test_exported_verdicts_of_suites_can_be_imported(tmp_path):
    run("export", FORMAT_2, "careful", "--output-dir", tmp_path / "out")
    import_verdicts(tmp_path / "out/faithfulness", store=tmp_path / "s", problems="example").close()
    query = "SELECT * EXCLUDE (setup_code, check_code) FROM faithfulness ORDER BY ALL"
    assert ask(tmp_path / "s", query) == ask(FORMAT_2, query)
    [(count,)] = ask(FORMAT_2, "SELECT count(*) FROM agreement_runs")
    assert len(read_rows(tmp_path / "out/suites/agreement_runs.jsonl")) == count


@pytest.mark.heavy
def test_parquet_has_the_views_and_replaces_only_its_own_files(tmp_path):
    run("export", FORMAT_2, "careless", "coder", "--format=parquet", "--output-dir", tmp_path)
    with open_store(FORMAT_2) as opened:
        for view in ("gates", "findings", "leaderboard", "correctness"):
            wanted = opened.sql(f"FROM {view} WHERE model IN ('careless', 'coder')").to_pylist()
            held = pq.read_table(tmp_path / f"{view}.parquet").to_pylist()
            assert sorted(map(repr, held)) == sorted(map(repr, wanted)) != []
    (tmp_path / "hurried.jsonl").write_text("mine")
    before = snapshot(tmp_path)
    told = run("export", FORMAT_2, "--output-dir", tmp_path, status=2).stderr
    assert "not a file that cqbench wrote" in told
    assert snapshot(tmp_path) == before
    assert "lies in one" in run("export", FORMAT_2, "--output-dir", FORMAT_2 / "x", status=2).stderr
