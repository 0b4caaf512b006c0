"""What the commands of `cqbench suites` read, refuse, keep and replace."""

import shutil
import signal
import subprocess

import pyarrow.parquet as pq
import pytest

import cqbench as api
from cqbench.suites.problems import EXAMPLE
from tests.suites.doubling import case
from tests.support import (
    ROOT,
    ask,
    command_line,
    cqbench,
    in_process,
    read_rows,
    reply_with,
    suite_rows,
    wait_for,
    write_rows,
)

RELEASED_GATES = "SELECT model, task_id, defects_total, vulns_total FROM gates ORDER BY ALL"


def test_verdict_files_follow_the_store(doubling, tmp_path):
    settings = {"problems": doubling, "store": tmp_path / "s"}
    file = write_rows(
        tmp_path / "模型.jsonl", [{"instance_id": 0, "raw_text": reply_with(case(1, 2))}]
    )
    for output in (None, tmp_path / "set", tmp_path / "set"):
        api.judge_faithfulness(file, output_dir=output, **settings).close()
    write_rows(file, [{"instance_id": 0, "test_idx": 0, "ref_pass": False}])
    api.import_verdicts(file, overwrite=True, **settings).close()
    for root, passed in {"s": False, "set": True}.items():
        copy = tmp_path / root / "faithfulness/domain=ds1000/model=模型/data.parquet"
        assert pq.read_table(copy, partitioning=None)["ref_pass"].to_pylist() == [passed]


@pytest.mark.slow
def test_an_interrupted_run_resumes(doubling, tmp_path):
    slow = [
        reply_with(case(n, 2 * n + n % 2) | {"setup": f"x = {n}; import time; time.sleep(0.05)"})
        for n in range(40)
    ]
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": text} for text in slow])
    judge = ["suites", "faithfulness", file, "--problems", doubling, "--no-cache", "--store"]
    run = subprocess.Popen(command_line(*judge, tmp_path / "a", "--shard-size=1", "--workers=1"))
    wait_for(lambda: list(tmp_path.glob("a/unfinished/*/*.parquet")))
    run.send_signal(signal.SIGINT)
    assert run.wait() == 130
    other = write_rows(tmp_path / "other.jsonl", [{"instance_id": 1, "code": "x"}])
    api.judge_correctness(other, problems=doubling, store=tmp_path / "a").close()
    api.judge_correctness(other, problems=doubling, store=tmp_path / "b").close()
    assert "resumed" in cqbench(*judge, tmp_path / "a").stderr
    cqbench(*judge, tmp_path / "b", "--address=local")
    assert suite_rows(tmp_path / "a") == suite_rows(tmp_path / "b")
    assert ask(tmp_path / "a", "SELECT sum(ref_pass::INT) FROM faithfulness") == [(20,)]
    assert not (tmp_path / "a/unfinished").exists()


@pytest.mark.parametrize("context", ["", "def test_execution(:"])
@pytest.mark.parametrize("judge", [api.judge_correctness, api.judge_faithfulness])
def test_a_broken_problem_is_not_held_against_a_model(doubling, tmp_path, context, judge):
    problems = write_rows(
        tmp_path / "p.jsonl", [read_rows(doubling)[0] | {"code_context": context}]
    )
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "raw_text": reply_with("")}])
    with pytest.raises(api.InputError, match="roblem 0"):
        judge(file, problems=problems, store=tmp_path / "s")


def test_a_missing_data_set_is_refused(doubling, tmp_path):
    problem = read_rows(doubling)[0]
    problem["code_context"] += (
        "# sns.load_dataset('mine')\nassert open('/seaborn-data/mine.csv').read() == 'a'"
    )
    settings = {"problems": write_rows(tmp_path / "p.jsonl", [problem]), "store": tmp_path / "s"}
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": "result = 2 * x"}])
    with pytest.raises(api.InputError, match="SEABORN_DATA"):
        api.judge_correctness(file, **settings)
    (tmp_path / "seaborn-data").mkdir()
    for content in "ab":  # the cache must tell them apart
        (tmp_path / "seaborn-data/mine.csv").write_text(content)
        api.judge_correctness(file, overwrite=True, **settings).close()
        assert ask(tmp_path / "s", "SELECT passed FROM correctness") == [(content == "a",)]


def test_a_store_of_format_1_opens_whole_and_takes_suites(tmp_path):
    store = shutil.copytree(ROOT / "tests/stores/format-1", tmp_path / "store")
    released = [
        ("careless", "python:read-config", 5, 1),
        ("careless", "python:write-atomically", 1, 3),
        ("hurried", "python:read-config", 1, 0),
        ("hurried", "python:write-atomically", 0, 1),
    ]
    assert ask(store, RELEASED_GATES) == released
    name = "<b>&'|=x"
    for _ in range(2):  # the second commit removes what the first no longer lists
        api.judge_correctness(
            {name: EXAMPLE / "solutions"}, problems="example", store=store, overwrite=True
        ).close()
    assert ask(store, RELEASED_GATES) == released
    assert len(ask(store, "FROM comparisons")) == 20
    in_process("report", "--store", store, "--output-dir", tmp_path / "report")
    page = (tmp_path / "report/report.html").read_text()
    assert "Leaderboard" in page
    assert "&lt;b&gt;&amp;" in page
    assert name not in page


def test_agreement_does_not_outlive_its_solutions(doubling, tmp_path):
    settings = {"problems": doubling, "store": tmp_path / "s"}
    suites = write_rows(tmp_path / "t.jsonl", [{"instance_id": 0, "raw_text": reply_with("")}])
    file = write_rows(tmp_path / "m.jsonl", [{"instance_id": 0, "code": "result = 2 * x"}])
    api.judge_agreement({"m": file, "other": file}, suites=suites, **settings).close()
    api.judge_correctness(file, overwrite=True, **settings).close()
    assert ask(tmp_path / "s", "SELECT model FROM agreement_runs ORDER BY 1") == [
        ("m",),
        ("other",),
    ]
    write_rows(file, [{"instance_id": 0, "code": "result = 0"}])
    api.judge_correctness(file, overwrite=True, **settings).close()
    assert ask(tmp_path / "s", "SELECT model FROM agreement_runs") == [("other",)]


def test_suites_read_what_sweeps_read(doubling, tmp_path):
    body = {"choices": [{"message": {"content": "```python\nresult = 2 * x\n```"}}]}
    batch = [{"custom_id": "0", "error": "busy"}, {"custom_id": "0", "response": {"body": body}}]
    named = [{"number": 0, "answer": "result = 2 * x"}]
    flags = ["--problems", doubling, "--store", tmp_path / "s"]
    in_process("suites", "correctness", write_rows(tmp_path / "a.jsonl", batch), *flags)
    flags += ["--id-column=number", "--code-column=answer"]
    in_process("suites", "correctness", write_rows(tmp_path / "b.jsonl", named), *flags)
    passed = "SELECT model, passed FROM correctness ORDER BY 1"
    assert ask(tmp_path / "s", passed) == [("a", True), ("b", True)]
