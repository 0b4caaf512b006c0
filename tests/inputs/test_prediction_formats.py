"""Predictions as people's tools write them."""

import gzip
import json
from collections import namedtuple

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cqbench.core.errors import InputError
from cqbench.inputs.answers import Columns
from cqbench.inputs.formats.batches import request_id
from cqbench.inputs.sources import find_sources
from cqbench.scoring.predictions import Predictions, Sample, Target
from tests.support import write_rows

TARGETS = {f"python:{name}": Target(n, "python", "run") for n, name in enumerate("abcd")}
CODE = "def run():\n    return 1\n"
REPLY = f"Here:\n```python\n{CODE}```\n"
ROWS = [{"task_id": "python:a", "code": "a = '\u2028'"}, {"task_id": "python:b", "code": "b = 2"}]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


Named = namedtuple("Named", ["model", *Sample._fields])


def read(*arguments, columns=Columns()):  # noqa: B008
    predictions = Predictions(find_sources(arguments, columns), TARGETS, columns, None)
    samples = list(predictions)
    names = {group: model.name for model in predictions.reader.models for group in model.groups}
    return [Named(names[group], *sample) for group, sample in samples]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", "\n".join(LINES).encode()),
        ("m.jsonl", ("\ufeff\r\n" + "\r\n \r\n".join(LINES) + "\r\n\r\n").encode()),
        ("m.jsonl", "".join(f"\ufeff{line}\n" for line in LINES).encode()),
        ("m.jsonl.gz", gzip.compress("\n".join(LINES).encode())),
        ("m.json", json.dumps(ROWS, indent=2).encode("utf-8-sig")),
        ("m.json", json.dumps([row | {"extra": {"x": float("nan")}} for row in ROWS]).encode()),
    ],
    ids=["plain", "bom-crlf-blank", "joined-files", "gzip", "array", "extra-fields"],
)
def test_every_way_of_saving_gives_the_same_samples(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert [(s.model, s.task_id, s.code) for s in read(tmp_path / name)] == [
        ("m", *row.values()) for row in ROWS
    ]


def test_a_lone_surrogate_becomes_a_replacement_character(tmp_path):
    file = write_rows(
        tmp_path / "m.jsonl", [{"task_id": "python:a", "code": "'\ud83d' '\U0001f600'"}]
    )
    assert read(file)[0].code == "'\ufffd' '\U0001f600'"


def test_a_cut_off_gzip_file_is_refused(tmp_path):
    (tmp_path / "m.jsonl.gz").write_bytes(gzip.compress("\n".join(LINES).encode())[:-12])
    with pytest.raises(InputError, match=r"m\.jsonl\.gz"):
        read(tmp_path / "m.jsonl.gz")


@pytest.mark.parametrize("column", ["code", "extracted_code", "solution"])
def test_fenced_code_is_scored_as_the_user_says(tmp_path, column):
    file = write_rows(tmp_path / "m.jsonl", [{"task_id": "python:a", column: REPLY}])
    with pytest.raises(InputError, match=f"--reply-column {column}"):
        read(file)
    assert read(file, columns=Columns(code=column))[0].code == REPLY
    assert read(file, columns=Columns(reply=column))[0][4:6] == (CODE, REPLY)


def test_each_cell_of_a_partitioned_folder_is_a_model(tmp_path):
    table = pa.table(
        {
            "task_id": ["python:a"] * 2,
            "sample": [5, 2],
            "raw_text": [REPLY, None],
            "finish_reason": ["length", None],
        }
    )
    for cell in ("model=org%2Fbig/temp=0.2", "model=org%2Fbig/temp=1.0", "model=small/temp=0.2"):
        (tmp_path / cell).mkdir(parents=True)
        pq.write_table(table, tmp_path / cell / "data.parquet")
    (tmp_path / "_metadata.json").write_text("{")
    samples = read(tmp_path)
    assert [s.model for s in samples[::2]] == [
        "org/big/temp=0.2",
        "org/big/temp=1.0",
        "small/temp=0.2",
    ]
    assert [s[2:] for s in samples[:2]] == [
        (5, True, CODE, REPLY, "length"),
        (2, False, "", None, None),
    ]
    assert {s.model for s in read(tmp_path / "model=small")} == {"small/temp=0.2"}


def test_names_and_sample_numbers(tmp_path):
    rows = [{"task_id": "python:a", "code": CODE, "model": model} for model in "xyx"]
    file = write_rows(tmp_path / "m.jsonl", rows)
    assert [(s.model, s.sample) for s in read(file)] == [("x", 0), ("y", 0), ("x", 1)]
    write_rows(file, [row | {"sample": 0} for row in rows])
    with pytest.raises(InputError, match="line 3: sample 0 of task 'python:a' is repeated"):
        read(file)


def test_two_files_of_one_name_are_not_merged_unasked(tmp_path):
    files = [write_rows(tmp_path / folder / "predictions.jsonl", ROWS) for folder in ("x", "y")]
    with pytest.raises(InputError, match="NAME=PATH"):
        read(*files)
    assert [s.sample for s in read(*(f"both={file}" for file in files))] == [0, 0, 1, 1]


def test_openai_and_vllm_batch_results(tmp_path):
    def choice(content, reason):
        return {"message": {"role": "assistant", "content": content}, "finish_reason": reason}

    rows = [
        {"custom_id": "python:d", "response": None, "error": {"code": "expired"}},
        {
            "custom_id": "python:c",
            "response": {"status_code": 500, "body": {"choices": [choice(REPLY, "stop")]}},
        },
        {"custom_id": request_id("python:b", 3), "response": {"status_code": 400, "body": None}},
        {
            "custom_id": "python:a",
            "response": {
                "status_code": 200,
                "body": {"choices": [choice(REPLY, "stop"), choice(None, "length")]},
            },
        },
    ]
    assert [
        (s.task_id, s.sample, s.submitted, s.code, s.finish_reason)
        for s in read(write_rows(tmp_path / "m.jsonl", rows))
    ] == [
        ("python:a", 0, True, CODE, "stop"),
        ("python:a", 1, False, "", "length"),
        ("python:d", 0, False, "", "error"),
        ("python:c", 0, False, "", "error"),
        ("python:b", 3, False, "", "error"),
    ]


def test_anthropic_batch_results(tmp_path):
    blocks = [
        {"type": "thinking", "thinking": "```\nx\n```"},
        {"type": "text", "text": REPLY[:9]},
        {"type": "text", "text": REPLY[9:]},
    ]
    rows = [
        {
            "custom_id": request_id("python:a", 0),
            "result": {
                "type": "succeeded",
                "message": {"content": blocks, "stop_reason": "max_tokens"},
            },
        },
        {"custom_id": request_id("python:b", 0), "result": {"type": "expired"}},
    ]
    assert [s[1:] for s in read(write_rows(tmp_path / "m.jsonl", rows))] == [
        ("python:a", 0, True, CODE, REPLY, "max_tokens"),
        ("python:b", 0, False, "", "", "error"),
    ]
