"""The files that batch services, harnesses and spreadsheets write are scored as they lie."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cqbench as api
from tests.inputs.rows import CODE, REPLY, STUB, TASKS, error, result, rows
from tests.support import ROOT, ask, cqbench, evaluate, quick_sweep, write_rows

FORMATS = ROOT / "tests/cases/formats"
HARNESSES = ROOT / "tests/cases/harnesses"
EXAMPLES = sorted(file for file in FORMATS.iterdir() if file.is_file())
BODY = CODE.partition("\n")[2]


@pytest.mark.slow
def test_every_example_scores_both_tasks_clean(tmp_path):
    flags = ["--rules", ROOT / "benchmark/rules/semgrep.yaml", "--mappings", ROOT / "mappings"]
    cqbench(
        "sweep", *EXAMPLES, "--benchmark", FORMATS / "benchmark", "--store", tmp_path / "s", *flags
    )
    query = "SELECT model, samples, clean_strict_at_1 FROM rates WHERE language = 'all'"
    assert sorted(ask(tmp_path / "s", query)) == [(file.stem, 2, 1) for file in EXAMPLES]


@pytest.mark.slow
@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.name)
def test_evaluate_reads_every_example(tmp_path, file):
    results = evaluate(FORMATS / "benchmark", file, tmp_path / "out.jsonl", "--structural-only")
    assert [row["status"] for row in results] == ["nontrivial"] * 2


@pytest.mark.parametrize(
    ("folder", "model", "said"),
    [
        ("lm-eval", "org/tiny", "lm-evaluation-harness samples: 1 model, 2 tasks, 4 samples"),
        ("inspect", "mockllm/model", "an Inspect log: 1 model, 2 tasks, 4 samples"),
        ("saved-dataset", "saved-dataset", "rows: 1 model, 2 tasks, 2 samples"),
    ],
)
def test_what_the_real_tools_wrote(tmp_path, capfd, folder, model, said):
    quick_sweep([HARNESSES / folder], tmp_path / "s", benchmark=FORMATS / "benchmark").close()
    assert f"Read {said}." in capfd.readouterr().err
    query = "SELECT model, strict_nontrivial_rate FROM rates WHERE language = 'all'"
    assert ask(tmp_path / "s", query) == [(model, 1)]


def test_an_inspect_log_that_was_cut_short_is_refused(score, tmp_path):
    whole = next((HARNESSES / "inspect").iterdir()).read_bytes()
    (tmp_path / "m.eval").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(api.InputError, match="not a whole Inspect log"):
        score({}, "m.eval")


@pytest.mark.parametrize(
    ("name", "delimiter", "encoding"),
    [("m.csv", ",", "utf-8"), ("m.csv", ";", "utf-8-sig"), ("m.tsv", "\t", "utf-8")],
)
def test_spreadsheets(score, tmp_path, name, delimiter, encoding):
    with (tmp_path / name).open("w", encoding=encoding, newline="") as stream:
        writer = csv.writer(stream, delimiter=delimiter)
        writer.writerow(["task_id", "sample", "raw_text"])
        writer.writerows([each, 0, f'"É", a; b\t\n{REPLY}'] for each in TASKS)
    assert score({}, name) == [("m", 2, 1)]


def test_a_hugging_face_cache_is_read_at_its_current_revision(score, tmp_path):
    cache = tmp_path / "datasets--org--answers"
    for folder in ("blobs", "refs"):
        (cache / folder).mkdir(parents=True)
    for revision, code in (("a" * 40, STUB), ("b" * 40, CODE)):
        pq.write_table(pa.Table.from_pylist(rows(code)), cache / "blobs" / revision)
        link = cache / "snapshots" / revision / "data/train-00000-of-00001.parquet"
        link.parent.mkdir(parents=True)
        link.symlink_to(f"../../../blobs/{revision}")
    (cache / "refs/main").write_text("b" * 40)
    assert score({}, cache) == [("org/answers", 2, 1)]


def answers(column, text, **fields):
    return [{"task_id": each, column: text, **fields} for each in TASKS]


@pytest.mark.parametrize(
    "files",
    [
        {"m.jsonl": answers("solution", CODE), "m.raw.jsonl": answers("solution", REPLY)},
        {
            "m.jsonl": answers("solution", REPLY),
            "m-sanitized-calibrated.jsonl": answers("solution", CODE, raw_solution=REPLY),
        },
        {
            "m.jsonl": answers("completion", BODY),
            "m.jsonl_results.jsonl": answers("completion", BODY, passed=True),
        },
    ],
    ids=["EvalPlus", "BigCodeBench", "human-eval"],
)
def test_side_files_are_no_samples(score, tmp_path, files):
    tasks = tmp_path / "benchmark/tasks.jsonl"
    tasks.write_text(tasks.read_text().replace('"text": "run"', '"text": "def run(items)"'))
    for name, own in files.items():
        write_rows(tmp_path / "in" / name, own)
    (tmp_path / "in/m_eval_results.json").write_text(json.dumps({"eval": {}}))
    (tmp_path / "in/config.json").write_text(json.dumps({"temperature": 0.2}, indent=2))
    assert [each[1:] for each in score({}, "in")] == [(2, 1)]


def test_a_batchs_file_of_errors_joins_its_results(score):
    files = {"in/b_output.jsonl": [result(TASKS[0])], "in/b_error.jsonl": [error(TASKS[1])]}
    assert score(files, "in") == [("b_output", 2, 0.5)]


def test_answers_by_position_must_cover_every_task(score, tmp_path):
    (tmp_path / "generations.json").write_text(json.dumps([[CODE]]))
    with pytest.raises(api.InputError, match="by position for 1 tasks, and there are 2"):
        score({}, "generations.json")


@pytest.mark.parametrize(
    "row",
    [
        {"response": {"body": {"choices": [{"text": REPLY, "finish_reason": "length"}]}}},
        {
            "response": {
                "body": {
                    "status": "incomplete",
                    "incomplete_details": {"reason": "max_output_tokens"},
                    "output": [
                        {"type": "message", "content": [{"type": "output_text", "text": REPLY}]}
                    ],
                }
            }
        },
        {
            "result": {
                "type": "succeeded",
                "message": {
                    "content": [{"type": "text", "text": REPLY}],
                    "stop_reason": "max_tokens",
                },
            }
        },
        {
            "response": {
                "candidates": [
                    {"content": {"parts": [{"text": REPLY}]}, "finishReason": "MAX_TOKENS"}
                ]
            }
        },
    ],
    ids=["completions", "Responses", "Anthropic", "Gemini"],
)
def test_every_providers_cut_off_is_reported(score, row):
    key = "key" if "candidates" in row.get("response", {}) else "custom_id"
    assert score({"m.jsonl": [row | {key: each} for each in TASKS]}) == [("m", 2, 1)]
    assert ask("store", "SELECT sum(cut_off) FROM task_rates") == [(2,)]


@pytest.mark.parametrize("reply", ["", " \n", f"<think>{REPLY}"])
def test_a_file_without_any_code_is_not_a_bad_model(score, reply):
    with pytest.raises(api.InputError, match=r"no answer|holds code"):
        score({"m.jsonl": answers("raw_text", reply)})


@pytest.mark.parametrize("reply", ["Error: 401 Unauthorized", str([CODE])])
def test_nor_is_a_file_of_other_text(score, reply):
    with pytest.raises(api.InputError, match="holds code"):
        score({"m.jsonl": answers("raw_text", reply)})


@pytest.mark.parametrize(
    "fields",
    [
        {"response": result("")["response"]["body"]},
        {"response": REPLY, "messages": [{"role": "assistant", "content": STUB}]},
        {"raw_text": REPLY, "error": "False"},
    ],
)
def test_a_scripts_own_log(score, fields):
    assert score({"m.jsonl": [{"task_id": each, **fields} for each in TASKS]}) == [("m", 2, 1)]


def test_a_spreadsheets_spare_rows_and_columns(score, tmp_path):
    lines = ["task_id, code,,", *(f'{each},"{CODE}",,' for each in TASKS), ",,,"]
    (tmp_path / "M.CSV").write_text("\n".join(lines))
    assert score({}, "M.CSV") == [("M", 2, 1)]


def test_one_models_batch_is_no_second_attempt_of_anothers(score):
    def served(row, model):
        row["response"]["body"]["model"] = model
        return row

    files = {
        "in/a.jsonl": [served(result(TASKS[0]), "a"), error(TASKS[1])],
        "in/b.jsonl": [served(result(TASKS[1]), "b")],
    }
    assert score(files, "in") == [("a", 2, 0.5), ("b", 2, 0.5)]


@pytest.mark.parametrize(
    ("good", "failed"),
    [([*map(result, TASKS)], [*map(error, TASKS)]), (rows(), answers("error", "401"))],
)
def test_a_model_whose_requests_all_failed_does_not_vanish(score, good, failed):
    with pytest.raises(api.InputError, match=r"b\.jsonl: no request succeeded"):
        score({"in/a.jsonl": good, "in/b.jsonl": failed}, "in")
