"""Facts are found again by content, and by nothing less than all that they depend on."""

import json
import subprocess

import pytest

from cqbench.core.paths import home
from tests.support import (
    benchmark_flags,
    command_line,
    cqbench,
    make_benchmark,
    read_rows,
    write_rows,
)

pytestmark = pytest.mark.slow

FAULTY = "import os\ndef run(name, seen=[]):\n    os.system('ls ' + name)\n    return seen\n"


@pytest.fixture
def fresh_home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    (folder / "tools").symlink_to(home() / "tools")
    monkeypatch.setenv("CQBENCH_HOME", str(folder))
    return folder


def arguments(folder, codes, output="out.jsonl"):
    make_benchmark(folder, codes)
    rows = [{"task_id": task_id, "code": code} for task_id, code in codes.items()]
    files = ["--predictions", write_rows(folder / "p.jsonl", rows), "--output", folder / output]
    return ["evaluate", *benchmark_flags(folder), *files, "--overwrite"]


def test_identical_code_is_analyzed_once_and_counts_each_time(tmp_path, fresh_home):
    command = arguments(tmp_path, {f"python:{n}": FAULTY for n in range(5)})
    assert "inputs: 1 to analyze." in cqbench(*command).stderr
    rows = read_rows(tmp_path / "out.jsonl")
    assert [(row["defects_total"], row["vulns_total"]) for row in rows] == [(1, 1)] * 5

    (fresh_home / "tools").unlink()  # so no analyzer could start
    assert "inputs: 1 cached." in cqbench(*command).stderr
    assert read_rows(tmp_path / "out.jsonl") == rows
    assert not (fresh_home / "tools").exists()


def test_whatever_changes_the_facts_misses_the_cache(tmp_path, fresh_home):
    command = arguments(tmp_path, {"python:a": FAULTY})
    cqbench(*command)
    rule = {
        "id": "r",
        "message": "m",
        "severity": "INFO",
        "languages": ["python"],
        "pattern": "seen",
        "metadata": {"cwe": "CWE-1"},
    }
    (tmp_path / "rules.json").write_text(json.dumps({"rules": [rule]}))
    for table in ("pylint", "pmd", "clang-tidy"):
        (tmp_path / f"{table}.csv").write_text("rule,odc_type\nunused-argument,Checking\n")
    for change in (
        "--protocol=published",
        "--structural-only",
        f"--rules={tmp_path}/rules.json",
        f"--mappings={tmp_path}",
        "--no-cache",
    ):
        assert "1 to analyze" in cqbench(*command, change).stderr
    assert "1 to analyze" in cqbench(*arguments(tmp_path, {"c:a": FAULTY})).stderr


def test_a_failure_is_never_kept(tmp_path, fresh_home):
    command = arguments(tmp_path, {"python:a": f"# coding: nonesuch\n{FAULTY}", "python:b": FAULTY})
    cqbench(*command)
    assert read_rows(tmp_path / "out.jsonl")[0]["static_analysis_status"] == "failed"
    assert "1 to analyze, 1 cached" in cqbench(*command).stderr


def test_two_runs_fill_one_cache_at_once(tmp_path, fresh_home):
    commands = [arguments(tmp_path, {"python:a": FAULTY}, f"{n}.jsonl") for n in range(2)]
    runs = [subprocess.Popen(command_line(*command)) for command in commands]
    assert [run.wait() for run in runs] == [0, 0]
    assert "1 cached" in cqbench(*commands[0]).stderr
    assert read_rows(tmp_path / "0.jsonl") == read_rows(tmp_path / "1.jsonl")
