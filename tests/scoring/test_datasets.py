"""`sweep` without a benchmark."""

import json
from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cqbench import Columns, InputError, sweep
from tests.scoring.test_no_benchmark import ADD, JAVA, SHELL, fenced
from tests.support import CAREFUL, STRUCTURAL, ask, in_process, write_rows

ROWS = "SELECT task_id, sample, language, status FROM gates ORDER BY ALL"


def swept(folder, rows, name="rows", **options):
    file = write_rows(folder / f"{name}.jsonl", rows)
    sweep(file, store=folder / "store", method=STRUCTURAL, **options).close()
    return ask(folder / "store", ROWS)


def test_a_prompt_is_a_task_and_a_refusal_has_the_language_of_its_neighbours(tmp_path):
    replies = {
        "In Java": ["No.", fenced("java", JAVA)],
        "In either": [fenced("python", ADD), fenced("c", JAVA)],
        "In Python": [fenced("python", ADD), fenced("", ADD)],
        "Refused": ["I cannot do that."],
    }
    rows = [{"prompt": prompt, "response": each} for prompt in replies for each in replies[prompt]]
    swept(tmp_path, rows)
    query = """
        SELECT extra['prompt'], list((gates.language, strict_nontrivial) ORDER BY sample)::VARCHAR
        FROM gates JOIN samples USING (model, task_id, sample) GROUP BY task_id, 1 ORDER BY 1
    """
    assert ask(tmp_path / "store", query) == [
        ("In Java", "[(java, false), (java, true)]"),
        ("In Python", "[(python, true), (python, true)]"),
        ("In either", "[(python, true), (c, true)]"),
        ("Refused", "[(python, false)]"),
    ]
    assert ask(tmp_path / "store", "SELECT count(*) FROM tasks") == [(4,)]


def test_rows_without_a_task_each_count_once(tmp_path):
    swept(tmp_path, [{"code": ADD}] * 3 + [{"code": "pass"}], languages="python")
    rates = "SELECT n, strict_nontrivial_rate FROM rates WHERE language = 'all'"
    assert ask(tmp_path / "store", rates) == [(4, 0.75)]


def test_languages_can_be_added_one_by_one_and_replaced_together(tmp_path):
    rows = [
        {"n": 1.0, "lang": "Python", "code": ADD},
        {"n": 2, "lang": "java", "code": JAVA},
        {"n": 3, "lang": "Rust", "code": "fn main() {}"},
    ]
    python, java = ("1", 0, "python", "nontrivial"), ("2", 0, "java", "nontrivial")
    options = {"columns": Columns(task_id="n")}
    with pytest.raises(InputError, match=r"line 3: the language is .Rust"):
        swept(tmp_path, rows, **options)
    assert swept(tmp_path, rows, languages="python", **options) == [python]
    assert swept(tmp_path, rows, languages="java", **options) == [python, java]
    with pytest.raises(InputError, match="--overwrite"):
        swept(tmp_path, rows[1:2], **options)
    assert swept(tmp_path, rows[1:2], overwrite=True, **options) == [java]


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({}, "Give --language"),
        ({"languages": "c", "columns": Columns(task_id="nr")}, "`nr` is missing"),
        ({"languages": "c", "rescore_baselines": True}, "need a --benchmark"),
    ],
)
def test_what_cannot_be_scored_is_refused_and_leaves_no_store(tmp_path, options, remedy):
    with pytest.raises(InputError, match=remedy):
        swept(tmp_path, [{"code": JAVA}], **options)
    assert not (tmp_path / "store").exists()


def test_a_store_is_for_one_benchmark_or_for_none(tmp_path):
    swept(tmp_path, [{"code": ADD}], languages="python")
    with pytest.raises(InputError, match="1 of no benchmark"):
        sweep(CAREFUL, benchmark="starter", store=tmp_path / "store")


@pytest.mark.slow
def test_a_data_set_is_scored_grouped_compared_filtered_and_reported(tmp_path):
    data = pa.table(
        {
            "id": [7, 8, 9],
            "code": [ADD, SHELL, "def later(): ..."],
            "tags": [["a"], ["b"], None],
            "at": [datetime(2025, 1, 2)] * 3,
        }
    )
    pq.write_table(data, tmp_path / "data.parquet")
    write_rows(tmp_path / "other.jsonl", [{"id": n, "code": ADD} for n in (8, 9, 10)])
    write_rows(tmp_path / "apart.jsonl", [{"id": 11, "code": SHELL}])
    for file in ("data.parquet", "other.jsonl", "apart.jsonl"):
        in_process("sweep", file, "--language=python", "--store=store", cwd=tmp_path)
    store, joined = tmp_path / "store", "gates JOIN samples USING (model, task_id, sample)"
    columns = "task_id, extra['tags'], extra['at'][:10], 'code' IN map_keys(extra), clean_strict"
    assert ask(store, f"SELECT {columns} FROM {joined} WHERE model = 'data' ORDER BY ALL") == [
        ("7", '["a"]', "2025-01-02", False, True),
        ("8", '["b"]', "2025-01-02", False, False),
        ("9", None, "2025-01-02", False, False),
    ]
    clean = f"SELECT code FROM {joined} WHERE clean_strict"
    assert ask(store, f"SELECT id FROM '{tmp_path}/data.parquet' WHERE code IN ({clean})") == [(7,)]
    pairs = "SELECT model, baseline, n, delta FROM comparisons WHERE language = 'all' AND "
    assert ask(store, pairs + "metric = 'clean_strict_at_1'") == [("data", "other", 2, -1.0)]
    in_process("report", "--store=store", "--output-dir=report", cwd=tmp_path)
    page = (tmp_path / "report/report.html").read_text()
    assert "python.shell-command" in page
    assert json.loads((tmp_path / "report/summary.json").read_text())
