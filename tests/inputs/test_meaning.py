"""What is scored is what the user meant, or the command stops and says why."""

import gzip
import json
import os
import shutil
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cqbench as api
from tests.inputs.rows import CODE, REPLY, STUB, TASKS, error, result, rows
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


def test_two_links_to_one_blob_are_two_models(score, tmp_path):
    blob = write_rows(tmp_path / "blob", rows())
    for name in ("a.jsonl", "b.jsonl"):
        (tmp_path / name).symlink_to(blob)
    assert score({}, "a.jsonl", "b.jsonl") == [("a", 2, 1), ("b", 2, 1)]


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
    assert score(files) == [("first", 2, 1)]
    files["in/errors.jsonl"] = [error(TASKS[1])]
    assert score(files, "m=in") == [("first", 2, 1), ("m", 2, 1)]


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ([error(TASKS[0], "No quota"), error(TASKS[1], "No quota")], "2 of 2 failed with: No"),
        (rows(None, error="Bad key"), "2 of 2 failed with: Bad key"),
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


def test_a_run_folder_may_have_its_settings(score):
    files = {"run/m.jsonl": rows(), "run/config.json": [{"model": "m", "temperature": 0.6}]}
    assert score(files, "run") == [("m", 2, 1)]


def test_a_second_sweep_of_a_folder_passes_over_its_store(tmp_path):
    shutil.copy(CAREFUL, tmp_path / "m.jsonl")
    for _ in range(2):
        quick_sweep(tmp_path, tmp_path / "results").close()
    assert ask(tmp_path / "results", "SELECT model FROM models WHERE origin = 'scored'") == [("m",)]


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


@pytest.mark.parametrize("form", ["gzip", "bz2", "lz4", "zstd", "parquet"])
def test_a_pipe_is_known_by_its_content(score, tmp_path, form):
    if form == "parquet":
        pq.write_table(pa.Table.from_pylist(rows()), tmp_path / "saved")
    else:
        with pa.output_stream(tmp_path / "saved", compression=form) as stream:
            stream.write(write_rows(tmp_path / "plain", rows()).read_bytes())
    with subprocess.Popen(["cat", tmp_path / "saved"], stdout=subprocess.PIPE) as pipe:
        assert score({}, f"m=/dev/fd/{pipe.stdout.fileno()}") == [("m", 2, 1)]


@pytest.mark.slow
def test_results_as_parquet(tmp_path):
    summaries = []
    for name in ("r.jsonl", "r.parquet"):
        flags = ["--predictions", STARTER / "baselines/careless.jsonl", "--output", tmp_path / name]
        in_process("evaluate", *benchmark_flags(STARTER), *flags)
        in_process("report", "--results", tmp_path / name, "--output-dir", tmp_path / "report")
        summaries.append((tmp_path / "report/report.md").read_text())
    assert summaries[0] == summaries[1]


def test_failed_rows_without_numbers_stay_among_the_samples(score):
    assert score({"m.jsonl": rows() + 3 * rows("", error="No code")}) == [("m", 8, 0.25)]


@pytest.mark.parametrize(
    "names", [("part-1-qwen", "part-1-llama"), ("a_shard0_step100", "a_shard0_step900")]
)
def test_what_follows_a_shards_number_tells_models_apart(score, names):
    files = {f"in/{names[0]}.jsonl": rows(), f"in/{names[1]}.jsonl": rows(STUB)}
    assert sorted(each[1:] for each in score(files, "in")) == [(2, 0), (2, 1)]


@pytest.mark.parametrize(
    "fields",
    [
        {"raw_text": [{"role": "assistant", "content": STUB}]},
        {"completion": CODE.rstrip() + " + eval(input("},
        {"response": STUB},
        {"output": STUB},
    ],
)
def test_a_solution_beside_another_answer_may_be_the_ground_truth(score, fields):
    with pytest.raises(api.InputError, match="hold different answers"):
        score({"m.jsonl": [{"task_id": each, "solution": CODE, **fields} for each in TASKS]})


def test_a_failed_request_is_not_given_the_ground_truth(score):
    own = [{"task_id": each, "solution": CODE, "completion": CODE} for each in TASKS]
    own[1] |= {"completion": None, "error": "429"}
    assert score({"m.jsonl": own}) == [("m", 2, 0.5)]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"temperature": None}, {"temperature": 1.0}),
        ({"sampling_params": {"temperature": 0.2}}, {"sampling_params": {"temperature": 1}}),
        ({"model_name": "x"}, {"model_name": "y"}),
    ],
)
def test_settings_that_differ_within_a_file_are_runs_of_their_own(score, first, second):
    found = score({"m.jsonl": rows(**first) + rows(STUB, **second)})
    assert sorted(each[1:] for each in found) == [(2, 0), (2, 1)]


def test_a_column_that_counts_rows_splits_no_model(score):
    own = [row | {"step": number} for number, row in enumerate(rows())]
    assert score({"m.jsonl": own}) == [("m", 2, 1)]


def test_checkpoints_with_other_sample_numbers_stay_apart(score):
    files = {
        "in/step-100.jsonl": rows(model="q", sample=0),
        "in/step-900.jsonl": rows(STUB, model="q", sample=1),
    }
    assert sorted(each[1:] for each in score(files, "in")) == [(2, 0), (2, 1)]


def test_a_run_that_gets_a_longer_name_is_stored_once(score):
    assert score({"in/a.jsonl": rows(model="q", temperature=0.2)}, "in") == [("q", 2, 1)]
    more = {"in/b.jsonl": rows(STUB, model="q", temperature=0.8)}
    assert score(more, "in") == [("q/temperature=0.2", 2, 1), ("q/temperature=0.8", 2, 0)]


def test_pieces_of_a_run_are_not_scored_as_partial_models(score):
    files = {f"in/q_rank{number}.jsonl": [row] for number, row in enumerate(rows())}
    with pytest.raises(api.InputError, match="parts of one model's run"):
        score(files, "in")
    assert score({}, "q=in") == [("q", 2, 1)]


def test_an_empty_path_is_not_the_working_folder(score):
    with pytest.raises(api.InputError, match="not a path"):
        score({"a.jsonl": rows()}, "m=")
