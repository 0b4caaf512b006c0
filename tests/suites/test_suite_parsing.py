"""`cqbench suites parse`, and the reading of solutions and frames."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cqbench import Columns, InputError, parse_suites
from cqbench.core.locations import Location
from cqbench.execution.trials import heavy_libraries
from cqbench.suites.frames import FrameError, read_frame
from cqbench.suites.problems import Problems
from cqbench.suites.solutions import stage_solutions
from cqbench.suites.suite import Suite, suite_in_reply
from cqbench.suites.suite import Test as SuiteTest
from tests.support import ROOT, cqbench, reply_with, write_rows

ONE = '{"tests": [{"setup": "x = 1", "check": "assert x"}]}'
CELL = "rollouts/domain=ds1000/role=tests_py"
REPLIES = {
    f"```json\n{ONE}\n```": None,
    f"Prose.\r\n```JSON\r\n{ONE}\r\n```\r\nA ```json fence is above.": None,
    f"So: ```json {ONE}```": None,
    f"1. Suite:\n    ````json\n    {ONE}\n    ````": None,
    f"```json\n{{}}\n```\n```json\n{ONE}\n```\n```python\nx\n```": None,
    '```json\n{"tests":[{"check":"assert x","name":"a","setup":"x = 1"}]}\n```': None,
    f"```json\n{ONE}": None,
    f"```json\n{ONE}\n```\n```json\n{ONE[:30]}": "not JSON",
    f"```json\n{ONE}{ONE}\n```": "not JSON",
    "```json\n" + "[" * 100_000: "not JSON",
    f"```jsonc\n{ONE}\n```": "no json fence",
    ONE: "no json fence",
    "": "no reply",
    "```json\n[]\n```": "wrong schema",
    reply_with(): "wrong schema",
    reply_with({"setup": None, "check": ""}): "wrong schema",
    reply_with("pass", "assert ("): "not Python: `check` of test 1: SyntaxError",
    reply_with("try: pass\nexcept* OSError: pass"): "not Python",  # not in Python 3.10
    reply_with("'\0'"): "not Python",
    reply_with("'\ud800'"): "not Python",
    reply_with("-" * 100_000 + "1"): "not Python",
    reply_with("x" + "+x" * 300_000): "not Python",  # crashes the parser
}


def read_solutions(path):
    return stage_solutions(path, Problems.find("example"), Columns(), Location.of("store"))


def test_replies(tmp_path):
    rows = [{"instance_id": 0, "raw_text": reply} for reply in REPLIES]
    [parsed] = parse_suites(write_rows(tmp_path / "m.jsonl", rows), output_dir=tmp_path / "out")
    written = pq.read_table(parsed.file, partitioning=None).to_pylist()
    for row, (reply, fault) in zip(written, REPLIES.items(), strict=True):
        expected = (False, 0, reply) if fault else (True, 1, ONE)
        assert (row["parse_ok"], row["n_tests"], row["extracted_code"]) == expected, reply[:99]
        assert row["parse_error"].startswith(fault) if fault else row["parse_error"] is None


@given(st.lists(st.tuples(*[st.text(st.sampled_from('`json\n{}"\\~é '))] * 2), min_size=1))
def test_no_snippet_can_end_or_open_a_fence(snippets):
    suite = Suite(tuple(SuiteTest(*pair) for pair in snippets))
    assert suite_in_reply(f"```json\n{suite.canonical}\n```") == suite


def test_model_written_replies(tmp_path):
    [parsed] = parse_suites(ROOT / "tests/cases/suites/model-written.jsonl", output_dir=tmp_path)
    assert (parsed.rollouts, parsed.valid, parsed.tests) == (76, 64, 264)


def test_the_data_sets_layout_comes_out_as_it_went_in(tmp_path):
    row = {
        "dataset": "ds1000",
        "instance_id": 3,
        "library": "Numpy",
        "perturbation_type": "Origin",
        "sample": 7,
        "model": "a/../b c",
        "thinking_mode": "nothink",
        "temp": "0.6",
        "role": "tests_py",
        "raw_text": f"```json\n{ONE}\n```",
        "extracted_code": ONE,
        "parse_ok": True,
        "n_tests": 1,
        "finish_reason": "stop",
        "n_total_tokens": 9,
        "sampling_params": '{"top_p": 0.9}',
    }
    raw = row | {"parse_ok": False, "temp": 0.6, "sampling_params": {"top_p": 0.9}}
    cqbench(
        "suites", "parse", write_rows(tmp_path / "in.jsonl", [raw]), "--output-dir", tmp_path / "a"
    )
    cqbench("suites", "parse", tmp_path / "a", "--output-dir", tmp_path / "b")
    for root in "ab":
        file = tmp_path / root / CELL / "model=a%2F..%2Fb%20c/temp=0.6/data.parquet"
        table = pq.read_table(file, partitioning=None)
        assert [list(each.items()) for each in table.to_pylist()] == [
            [*row.items(), ("parse_error", None)]
        ]
        assert table.schema.field("raw_text").type == pa.large_string()


def test_files_may_come_from_a_generator(tmp_path):
    write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": reply_with("")}])
    [parsed] = parse_suites(tmp_path.glob("*.jsonl"), output_dir=tmp_path / "out")
    assert parsed.valid == 1


def test_parse_loses_nothing(tmp_path):
    good, out = {"instance_id": 0, "sample": 0, "raw_text": "No."}, tmp_path / "out"
    bad = [good, good, {"raw_text": ""}, {"instance_id": 1}, {"instance_id": 1, "raw_text": 5}]
    with pytest.raises(InputError, match=r"(?s)4 faults.*line 2: sample 0 of task 0 is repeated"):
        parse_suites(write_rows(tmp_path / "m.jsonl", bad), output_dir=out)
    assert not out.exists()
    parse_suites(write_rows(tmp_path / "m.jsonl", [good]), output_dir=out)
    with pytest.raises(InputError, match="--overwrite"):
        parse_suites(tmp_path / "m.jsonl", output_dir=out)
    with pytest.raises(InputError, match="also an input"):
        parse_suites(out, output_dir=out, overwrite=True)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        ({"code": ["    return x\n</code>\nmore"]}, "    return x\n"),
        ({"code": "```python\nx = 1\n```\nprose"}, "\nx = 1\n"),
        ({"code": "<code>\nx = 1\nEND SOLUTION\n"}, "\nx = 1"),
        ({"extracted_code": "  x = '```'", "raw_text": "other"}, "  x = '```'"),
        (
            {"raw_text": "<think>\n```python\na\n```\n</think>\nSo:\n```python\n    b\n```"},
            "    b\n",
        ),
        ({"raw_text": "So:\n<code>\nb\n</code> done", "extracted_code": None}, "b\n"),
        ({"raw_text": "```python\nb\n```\nOutput:\n```\n  1 2\n```"}, "b\n"),
        ({"raw_text": "```\nb\n```\nOutput:\n```\n  1 2\n```"}, "b\n"),
        ({"raw_text": "<code>b</code>\n```python\nusage\n```"}, "b"),
        ({"raw_text": "b\n```\nThis works."}, "b\n"),
        ({"raw_text": "Here:\n```\nb\n"}, "b\n"),
        ({"raw_text": "```python\n<code>\nb\n</code>\nEND SOLUTION\n```"}, "b\n"),
        ({"raw_text": "Here: ```python\nb```\nDone."}, "b"),
        ({"raw_text": "I think so.</think>b"}, "b"),
        ({"raw_text": "```python\nb = 1\n```\n```python\nEND SOLUTION\nc = 2\n```"}, "b = 1\n"),
        ({"raw_text": "```python\nb = 1\n```\nSee:\n```python\nprint(b)\n```"}, "b = 1\n"),
        ({"raw_text": "```python\ndf = 1\n```\nSo:\n```python\nb = df\n```"}, "b = df\n"),
        ({"raw_text": "```python\nb = 1\n```\n```python\nresult = b\n```"}, "b = 1\nresult = b\n"),
    ],
)
def test_solutions(tmp_path, row, code):
    file = write_rows(tmp_path / "m.jsonl", [{"metadata": {"problem_id": 1}, **row}])
    [model] = read_solutions(file)
    assert list(model.rows()) == [{"instance_id": 1, "sample": 0, "code": code}]


@pytest.mark.parametrize(
    ("folder", "rows", "message"),
    [
        ("domain=mbpp/model=m", [{}], "not in a cell"),
        ("domain=ds1000/role=tests_py/model=m", [{}], "not in a cell"),
        ("plain", [{"role": "tests_py"}], "Give only solutions"),
    ],
)
def test_other_data_is_not_taken_for_solutions(tmp_path, folder, rows, message):
    write_rows(
        tmp_path / folder / "m.jsonl", [{"instance_id": 1, "code": "", **row} for row in rows]
    )
    with pytest.raises(InputError, match=message):
        read_solutions(tmp_path)


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("import tensorflow as tf, torch.nn", {"tensorflow", "pytorch"}),
        ("x = 1; from keras.layers import Dense", {"tensorflow"}),
        ("try: import torch", {"pytorch"}),
        ("# convert from numpy to torch\nfrom mine import torch\nimport torchless", set()),
    ],
)
def test_heavy_libraries(code, names):
    assert heavy_libraries(code) == names


def test_only_ds1000s_cells_are_read(tmp_path):
    for cell, id_ in {
        "ds1000/model=m/temp=0.6": 1,
        "ds1000/model=m/temp=1.0": 1,
        "math/model=m": "x",
    }.items():
        write_rows(tmp_path / f"domain={cell}/data.jsonl", [{"instance_id": id_, "code": "x"}])
    models = read_solutions(tmp_path)
    assert [model.model.name for model in models] == ["m/temp=0.6", "m/temp=1.0"]


@pytest.mark.parametrize(
    ("frame", "before", "after"),
    [
        ("import a\nx = test_input\ny = 1\n[insert].z()\n", "import a\n", "y = 1\nS.z()\n"),
        ("x = (\n  test_input\n)\n[insert]", "", "S"),
        ("def g(x):\n[insert]\nx = test_input\nr = g(x)\n", "def g(x):\nS\n", "r = g(x)\n"),
        ("# test_input\nx = 1\n[insert]\nr = x\n", "# test_input\nx = 1\n", "S\nr = x\n"),
        ("x = 1\ndef g():\n    y = 1\n[insert]\n", "x = 1\n", "def g():\n    y = 1\nS\n"),
        ("def f():\n  x = test_input\n  return x\n[insert]", "", "def f():\n  pass\n  return x\nS"),
    ],
)  # fmt: skip
def test_frames(frame, before, after):
    reference = "    return 1" if "def g" in frame else "r = 1"
    context = f"exec_context = {json.dumps(frame)}"
    assert read_frame(context, reference, plots=False).around("S") == (
        before,
        after,
    )


@pytest.mark.parametrize(
    "frame", ["", "[insert][insert]", "a = test_input\nb = test_input\n[insert]"]
)
def test_unfit_frames(frame):
    with pytest.raises(FrameError):
        read_frame(f"exec_context = {json.dumps(frame)}", "", plots=False)
