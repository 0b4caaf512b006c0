"""What is scored is what the user meant, or the command stops and says why."""

import gzip
import json
import os
import shutil
import subprocess

import pytest

import cqbench as api
from tests.support import (
    CAREFUL,
    ROOT,
    STARTER,
    ask,
    benchmark_flags,
    command_line,
    evaluate,
    in_process,
    make_benchmark,
    quick_sweep,
    read_rows,
    write_rows,
)

TASKS = ["python:a", "python:b"]
CODE = "def run(items):\n    seen = set(items)\n    seen.discard(None)\n    return sorted(seen)\n"
REPLY = f"Here:\n```python\n{CODE}```\n"
STUB = "def run(items):\n    pass\n"
RATES = "SELECT model, samples, strict_nontrivial_rate FROM rates WHERE language = 'all' ORDER BY 1"


def rows(code=CODE, **fields):
    return [{"task_id": task_id, "code": code, **fields} for task_id in TASKS]


def result(task_id, reply=REPLY):
    body = {"choices": [{"message": {"content": reply}, "finish_reason": "stop"}]}
    return {"custom_id": task_id, "response": {"status_code": 200, "body": body}}


def error(task_id, message="Slow down"):
    return {"custom_id": task_id, "response": None, "error": {"code": "x", "message": message}}


@pytest.fixture
def score(tmp_path, monkeypatch):
    """Write {path: rows}, sweep the arguments, and give each model's samples and rate."""
    monkeypatch.chdir(tmp_path)
    benchmark = make_benchmark(tmp_path / "benchmark", TASKS)

    def run(files, *arguments, **options):
        for name, own in files.items():
            write_rows(tmp_path / name, own)
        quick_sweep(list(arguments or files), "store", benchmark=benchmark, **options).close()
        return ask("store", RATES)

    return run


def as_cache(folder, blobs):
    """Turn each file into a link to a blob, as in a Hugging Face cache."""
    blobs.mkdir(exist_ok=True)
    for number, file in enumerate([path for path in folder.rglob("*") if path.is_file()]):
        file.symlink_to(file.rename(blobs / f"{folder.name}{number}"))


def test_a_linked_benchmark_has_its_own_rules(tmp_path):
    benchmark = make_benchmark(tmp_path / "benchmark", TASKS)
    rule = {"id": "r", "pattern": "sorted(...)", "message": "m", "severity": "ERROR"}
    rule |= {"languages": ["python"], "metadata": {"cwe": "CWE-1"}}
    write_rows(benchmark / "rules/semgrep.json", [{"rules": [rule]}])
    (tmp_path / "lone").mkdir()
    for name in ("tasks.jsonl", "references.jsonl"):
        shutil.copytree(benchmark, tmp_path / "whole", dirs_exist_ok=True)
        (tmp_path / "lone" / name).symlink_to(tmp_path / "whole" / name)
    as_cache(benchmark, tmp_path / "blobs")
    file = write_rows(tmp_path / "m.jsonl", rows())
    for folder in (benchmark, tmp_path / "lone"):
        assert [row["vulns_total"] for row in evaluate(folder, file, folder / "out")] == [1, 1]


def test_a_link_has_its_own_name_suffix_and_folders(score, tmp_path):
    blob = tmp_path / "blob"
    blob.write_bytes(gzip.compress(write_rows(blob, rows()).read_bytes()))
    for name in ("in/a.jsonl.gz", "in/b.jsonl.gz", "in/model=c/data.jsonl.gz"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(blob)
    (tmp_path / "in/loop").symlink_to(tmp_path / "in")
    assert score({}, "in/a.jsonl.gz", "in/b.jsonl.gz", "in") == [(name, 2, 1) for name in "abc"]
    blob.unlink()
    with pytest.raises(api.InputError, match="leads nowhere"):
        score({}, "in")


@pytest.mark.parametrize("column", ["completion", "raw_text", "extracted_code", "code"])
def test_a_ground_truth_is_not_taken_for_the_answer(score, column):
    files = {"m.jsonl": [{"task_id": each, "solution": CODE, column: STUB} for each in TASKS]}
    with pytest.raises(api.InputError, match=r"(?s)different answers.*--code-column"):
        score(files)
    assert score(files, columns=api.Columns(code=column)) == [("m", 2, 0)]


@pytest.mark.parametrize(
    "fields",
    [
        {"code": CODE, "raw_text": REPLY},
        {"code": CODE.strip(), "completion": REPLY},
        {"solution": CODE, "completion": CODE.partition("\n")[2]},
        {"completion": REPLY},
        {"extracted_code": REPLY, "raw_text": REPLY},
    ],
)
def test_one_answer_in_several_forms_is_not_ambiguous(score, fields):
    assert score({"m.jsonl": [{"task_id": each, **fields} for each in TASKS]}) == [("m", 2, 1)]


@pytest.mark.parametrize(
    ("first", "second", "fields", "names"),
    [
        ("runs/lr=3e-5/a", "runs/lr=3e-5/b", {}, ["runs/a/lr=3e-5", "runs/b/lr=3e-5"]),
        ("step-100", "step-900", {"model": "q"}, ["q/step-100", "q/step-900"]),
        ("x/out", "y/out", {"model": "q", "sample": 0}, ["q/x", "q/y"]),
        ("model=q/a", "model=q/b", {}, ["q/a", "q/b"]),
    ],
)
def test_different_runs_are_different_models(score, first, second, fields, names):
    files = {f"{first}.jsonl": rows(**fields), f"{second}.jsonl": rows(STUB, **fields)}
    assert score(files) == [(names[0], 2, 1), (names[1], 2, 0)]


@pytest.mark.parametrize(
    ("first", "second", "fields", "name"),
    [
        ("run/part-0", "run/part-1", {}, "run"),
        ("q-00000-of-00002", "q-00001-of-00002", {}, "q"),
        ("train-00000-of-00002", "train-00001-of-00002", {"model": "q"}, "q"),
        ("model=q/t=1/data_0", "model=q/t=1/data_1", {}, "q/t=1"),
    ],
)
def test_shards_of_a_run_join(score, first, second, fields, name):
    files = {f"{first}.jsonl": rows(**fields), f"{second}.jsonl": rows(STUB, **fields)}
    assert score(files) == [(name, 4, 0.5)]


def test_files_that_answer_different_samples_join(score):
    first, second = rows(model="q")
    assert score({"x.jsonl": [first], "y.jsonl": [second]}) == [("q", 2, 1)]


@pytest.mark.parametrize(
    ("column", "values", "names"),
    [
        ("model", "ab", ["m/a", "m/b"]),
        ("temp", [0.2, 1], ["m/temp=0.2", "m/temp=1.0"]),
        ("temperature", [0.2, 0.8], ["m/temperature=0.2", "m/temperature=0.8"]),
    ],
)
def test_a_column_tells_models_apart(score, column, values, names):
    both = rows(**{column: values[0]}) + rows(STUB, **{column: values[1]})
    assert score({"f.jsonl": both}, "m=f.jsonl") == [(names[0], 2, 1), (names[1], 2, 0)]


def test_one_temperature_is_not_part_of_the_name(score):
    assert score({"m.jsonl": rows(temperature=0.2)}) == [("m", 2, 1)]


@pytest.mark.parametrize("option", ["model", "sample"])
def test_a_mistyped_column_is_refused(score, option):
    with pytest.raises(api.InputError, match="no row has the column 'typo'"):
        score({"m.jsonl": rows()}, columns=api.Columns(**{option: "typo"}))


@pytest.mark.parametrize("order", [1, -1])
def test_a_request_that_was_sent_again_is_one_sample(score, tmp_path, order):
    batch = [result(TASKS[0]), error(TASKS[1]), error(TASKS[1]), result(TASKS[1])][::order]
    assert score({"m.jsonl": batch}) == [("m", 2, 1)]
    results = evaluate(tmp_path / "benchmark", "m.jsonl", "out.jsonl", "--structural-only")
    assert [row["status"] for row in results] == ["nontrivial"] * 2


def test_a_second_attempt_in_a_file_of_its_own(score):
    files = {
        "in/first.jsonl": [result(TASKS[0]), error(TASKS[1])],
        "in/b.jsonl": [result(TASKS[1])],
    }
    with pytest.raises(api.InputError, match="only requests that failed"):
        score(files)
    assert score(files | {"in/errors.jsonl": [error(TASKS[1])]}, "m=in") == [("m", 2, 1)]


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ([error(TASKS[0], "No quota"), error(TASKS[1], "No quota")], "2 of 2 with: No quota"),
        (rows(None, error="Bad key"), "2 of 2 with: Bad key"),
        (rows(None), "no answer in 2 rows"),
        ([{"custom_id": TASKS[0], "response": {"body": {"novel": []}}}], "unknown shape"),
    ],
)
def test_a_run_without_answers_is_not_ranked(score, own, message):
    with pytest.raises(api.InputError, match=message):
        score({"m.jsonl": own})


def test_null_code_is_not_submitted_and_a_list_is_several_samples(score):
    own = [{"task_id": TASKS[0], "code": None}, {"task_id": TASKS[1], "code": [CODE, STUB]}]
    assert score({"m.jsonl": own}) == [("m", 3, 0.25)]


def test_a_folders_other_files_are_no_models(score, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"model": "m", "args": {"n": 1}}, indent=2))
    files = {"m.jsonl": rows(), "log.jsonl": [{"step": 1, "loss": 0.5}] * 2}
    shutil.copytree(ROOT / "tests/stores/format-1", tmp_path / "another")
    assert score(files, ".") == score({}, ".") == [("m", 2, 1)]
    with pytest.raises(api.InputError, match="`task_id` is missing"):
        score({"misnamed.jsonl": [{"id": TASKS[0], "code": CODE}]}, ".")


def test_a_pipe(tmp_path):
    flags = ["--predictions=/dev/stdin", "--structural-only", "--output", tmp_path / "out.jsonl"]
    command = command_line("evaluate", *benchmark_flags(STARTER), *flags)
    subprocess.run(command, input=CAREFUL.read_bytes(), check=True)
    assert sum(row["submitted"] for row in read_rows(tmp_path / "out.jsonl")) == 60

    os.mkfifo(tmp_path / "m.jsonl")
    with subprocess.Popen(["cp", CAREFUL, tmp_path / "m.jsonl"]):
        quick_sweep(tmp_path / "m.jsonl", tmp_path / "store").close()
    assert ask(tmp_path / "store", "SELECT count(*) FROM samples WHERE submitted") == [(20,)]


@pytest.mark.slow
def test_results_as_parquet(tmp_path):
    summaries = []
    for name in ("r.jsonl", "r.parquet"):
        flags = ["--predictions", STARTER / "baselines/careless.jsonl", "--output", tmp_path / name]
        in_process("evaluate", *benchmark_flags(STARTER), *flags)
        in_process("report", "--results", tmp_path / name, "--output-dir", tmp_path / "report")
        summaries.append((tmp_path / "report/report.md").read_text())
    assert summaries[0] == summaries[1]
