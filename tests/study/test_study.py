"""`cqbench study` on real stores: its files, its page, and what the store keeps."""

import csv
import shutil
from contextlib import chdir
from pathlib import Path
from unittest import mock

import duckdb
import pytest

from cqbench import open_store, run_study, sweep
from cqbench.study import run
from cqbench.study.report.contents import VIEWS
from tests.browser import PHONE, accessibility_faults, overflows
from tests.hosts import network
from tests.study.conftest import COPIER
from tests.support import (
    CAREFUL,
    ROOT,
    ask,
    command_line,
    in_process,
    quick_sweep,
    read_rows,
    snapshot,
    write_rows,
)

pytestmark = pytest.mark.slow

STORED = [file.stem for file in ROOT.glob("queries/study/tables/*.sql")]


@pytest.fixture
def store(studied, tmp_path):
    return shutil.copytree(studied / "store", tmp_path / "store")


@pytest.fixture
def no_figures():
    """Drawing takes most of a small study's time."""
    with mock.patch("cqbench.reporting.figures.saved", lambda _, stem: {f"{stem}.png": b""}):
        yield


def rows_of(file):
    with file.open(newline="") as lines:
        return list(csv.DictReader(lines))


def kept(store):
    with open_store(store) as opened:
        return {table: opened.sql(f"FROM {table} ORDER BY ALL").to_pylist() for table in STORED}


def test_the_files_are_the_views_also_in_stock_duckdb(studied):
    with chdir(studied / "store"), duckdb.connect() as connection:
        connection.execute(Path("views.sql").read_text())
        for view in VIEWS:
            rows, asked = rows_of(studied / f"study/{view}.csv"), connection.sql(f"FROM {view}")
            assert (list(rows[0]), len(rows)) == (asked.columns, len(asked.fetchall()))
    figures = {file.stem for file in (studied / "study").glob("*.pdf")}
    maps = {"python_correlations_raw", "python_correlations_partial"}
    assert figures == {"structural_means", "odc_distribution", "cwe_heatmap", *maps}


def test_copies_of_the_benchmarks_reference_look_memorized(studied):
    store = studied / "store"
    copies = ask(
        store, "SELECT model, reference, count(*) FROM memorized WHERE sample = 0 GROUP BY ALL"
    )
    assert (COPIER, "reference", 20) in copies
    assert dict(ask(store, "SELECT model, exact_match FROM similarity"))[COPIER] >= 0.5


def test_an_author_without_code_is_in_what_its_counts_allow(studied):
    def authors(rows):
        return {model for (model,) in ask(studied / "store", f"SELECT model FROM {rows}")}

    everyone = authors("models")
    assert authors("finding_totals") == authors("structure_summary") == everyone
    assert authors("correlations WHERE rho_raw IS NOT NULL") == everyone - {"reference"}
    assert authors("correlations WHERE rho_partial IS NOT NULL") == {COPIER, "mine"}
    assert authors("naturalness") == authors("similarity") == {COPIER, "mine"}


def test_the_page(studied, page):
    page.set_viewport_size(PHONE)
    page.goto((studied / "study/study.html").as_uri())
    sections = {
        section.locator("h2").inner_text(): section.inner_text()
        for section in page.locator("section").all()
    }
    assert [title[-2] for title in sections if "RQ" in title] == list("11234")
    assert ": reference, careful, careless and hurried." in sections["Naturalness (RQ1)"]
    assert "python:" in sections["Similarity to the reference"].partition("look memorized")[2]
    assert "numbers of samples differ" in sections["Structure (RQ1)"]
    assert "no findings or no variation: reference." in sections["Correlations (RQ4)"]
    assert "selected" not in sections["Correlations (RQ4)"]
    assert COPIER in sections["Authors"]
    assert "pylint 3." in sections["Method"]
    assert not overflows(page)


@pytest.mark.heavy
def test_the_page_is_accessible(studied, page):
    page.goto((studied / "study/study.html").as_uri())
    assert accessibility_faults(page) == []


@pytest.mark.usefixtures("no_figures")
def test_a_narrowed_study_replaces_the_last_and_changes_only_q_values(store, tmp_path):
    before = kept(store)
    run_study(store, output_dir=tmp_path / "study", models="mine", reference="reference").close()
    after = kept(store)
    for table, rows in before.items():
        named = ({row.get(key) for key in ("model", "baseline", "trained_on")} for row in rows)
        left = [r for r, own in zip(rows, named, strict=True) if own <= {"mine", "reference", None}]
        assert left
        for old, new in zip(left, after[table], strict=True):
            same = [column for column in old if not column.endswith("_q")]
            assert [new[column] for column in same] == pytest.approx([old[c] for c in same])
    table_5 = rows_of(tmp_path / "study/table5_defect_stats.csv")
    assert [row["Author"] for row in table_5] == ["reference", "mine"]


@pytest.mark.parametrize("command", [["rename", "mine", "yours"], ["remove", "mine"]])
def test_a_change_to_a_model_takes_the_study_with_it(store, command):
    in_process("store", *command, "--store", store)
    assert not any(kept(store).values())


def test_so_do_appended_samples(store):
    sweep(
        {"mine": CAREFUL}, benchmark="starter", languages="python", store=store, append=True
    ).close()
    assert not any(kept(store).values())


@pytest.mark.usefixtures("no_figures")
def test_a_study_is_not_kept_if_a_model_changed_meanwhile(store, tmp_path, capsys):
    def write_report(*arguments, write=run.write_report):
        quick_sweep({"mine": CAREFUL}, store, overwrite=True).close()
        return write(*arguments)

    with mock.patch.object(run, "write_report", write_report):
        run_study(store, output_dir=tmp_path / "study", models="mine").close()
    assert "changed while the study ran" in capsys.readouterr().err
    assert not any(kept(store).values())


@pytest.mark.usefixtures("no_figures")
def test_an_old_store_that_cannot_be_written_gives_its_study(tmp_path):
    store = shutil.copytree(ROOT / "tests/stores/format-2", tmp_path / "store")
    before = snapshot(store)
    with mock.patch("os.access", lambda path, *_: Path(path) != store):  # root may write anywhere
        done = in_process("study", "--store", store, "--output-dir", tmp_path / "study")
    assert "not kept" in done.stderr
    assert snapshot(store) == before
    assert rows_of(tmp_path / "study/naturalness.csv")


@pytest.mark.usefixtures("no_figures")
def test_one_author_and_one_task_without_analyzers_give_empty_cells(tmp_path):
    row = {"task_id": "add", "language": "python", "code": "def add(a, b):\n    return a + b\n"}
    quick_sweep(
        write_rows(tmp_path / "only.jsonl", [row]), tmp_path / "store", benchmark=None
    ).close()
    run_study(tmp_path / "store", output_dir=tmp_path / "study").close()
    text = {file.name: file.read_text() for file in (tmp_path / "study").glob("*.[cm]*")}
    assert text["table5_defect_stats.csv"].endswith("\npython,only,,,,,,\n")
    assert {row["incidence"] for row in rows_of(tmp_path / "study/issue_distribution.csv")} == {""}
    assert {row["std"] for row in rows_of(tmp_path / "study/structure_summary.csv")} == {""}
    for name in (
        "structure_tests",
        "naturalness",
        "similarity",
        "correlations",
        "cwe_distribution",
    ):
        assert text[f"{name}.csv"].count("\n") == 1
    assert "no sample was analyzed in full: only." in text["study.md"]
    assert "longest is its target" in text["study.md"]


@pytest.mark.usefixtures("no_figures")
def test_a_language_that_a_model_left_out_gives_empty_cells(tmp_path):
    rows = [row for row in read_rows(CAREFUL) if row["task_id"].startswith("python:")][:3]
    file, store = write_rows(tmp_path / "few.jsonl", rows), tmp_path / "store"
    sweep(file, benchmark="starter", languages=["python", "c"], store=store).close()
    run_study(store, output_dir=tmp_path / "study", models="few", reference="careful").close()
    table_5 = rows_of(tmp_path / "study/table5_defect_stats.csv")
    assert [row["N"] for row in table_5] == ["20", "3", "20", ""]
    page = (tmp_path / "study/study.html").read_text()
    assert "answered different tasks" in page
    assert "leave out 37 samples with no answer." in page
    assert "<circle" not in page  # three tasks give no interval to draw


@pytest.mark.heavy
def test_a_store_and_its_study_on_s3(tmp_path):
    store = "--store=s3://bench/store"
    with network(tmp_path) as hosts:
        desk = hosts.desk(**hosts.s3())
        flags = "--benchmark=starter", "--structural-only", "--language=python"
        desk.run(*command_line("sweep", f"m={CAREFUL}", store, *flags))
        desk.run(*command_line("study", store, "--model=m", "--output-dir=s3://bench/study"))
        asked = desk.run(*command_line("sql", store, "--format=csv", "SELECT n FROM similarity"))
        assert asked.stdout.split() == ["n", "20"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "yours"], "no model 'yours'"),
        (["--reference", "human"], "no model 'human'"),
        (["--language", "c"], "no results in 'c'"),
    ],
)
def test_what_the_store_lacks_is_refused(studied, tmp_path, flags, message):
    folders = ["--store", studied / "store", "--output-dir", tmp_path / "study"]
    assert message in in_process("study", *folders, *flags, status=2).stderr
    assert not (tmp_path / "study").exists()
