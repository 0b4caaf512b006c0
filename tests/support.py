"""Helpers that tests share."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from unittest import mock

import pytest

from cqbench import Method, open_store, sweep
from cqbench.cli import main

ROOT = Path(__file__).parent.parent
STARTER = ROOT / "benchmark"
CAREFUL, HURRIED, CARELESS = (
    STARTER / f"baselines/{name}.jsonl" for name in ("careful", "hurried", "careless")
)
STRUCTURAL = Method(structural_only=True)
SUITE_TABLES = [file.stem for file in ROOT.glob("queries/suites/tables/*.sql")]
PATIENCE_SECONDS = 240


def wait_for(condition, pause=0.01):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return found


def read_rows(path):
    with Path(path).open("rb") as file:
        return [json.loads(line) for line in file]


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def snapshot(folder):
    """The content and the mode of every file below a folder."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {file: (file.read_bytes(), file.stat().st_mode) for file in files}


def ask(store, query):
    with open_store(store) as opened:
        return [tuple(row.values()) for row in opened.sql(query).to_pylist()]


def quick_sweep(predictions, store, **options):
    """Sweep the starter's Python tasks without the analyzers. Returns the open store."""
    defaults = {"benchmark": "starter", "languages": ["python"], "method": STRUCTURAL}
    return sweep(predictions, store=store, **defaults | options)


def command_line(*arguments):
    return [sys.executable, "-m", "cqbench", *map(str, arguments)]


def cqbench(*arguments, status=0, env=None, cwd=None):
    """Run the real command, and check its exit status."""
    done = subprocess.run(
        command_line(*arguments),
        capture_output=True,
        text=True,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        cwd=cwd,
        check=False,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def in_process(*arguments, status=0, env=None, cwd="."):
    """As `cqbench`, without the cost of starting Python. It sees only what `sys`'s streams get."""
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with (
        mock.patch.multiple(
            sys, argv=["cqbench", *map(str, arguments)], stdout=stdout, stderr=stderr
        ),
        mock.patch.dict(os.environ, {name: str(value) for name, value in (env or {}).items()}),
        mock.patch("signal.signal"),  # The command must not replace pytest's handlers.
        chdir(cwd),
        pytest.raises(SystemExit) as exited,
    ):
        main()
    printed = [stream.detach().getvalue().decode() for stream in (stdout, stderr)]
    assert (exited.value.code or 0) == status, printed[1]
    return subprocess.CompletedProcess(arguments, status, *printed)


def benchmark_flags(folder):
    return ["--tasks", folder / "tasks.jsonl", "--references", folder / "references.jsonl"]


def evaluate(benchmark, predictions, output, *flags, **options):
    """The rows that `cqbench evaluate` writes."""
    files = ["--predictions", predictions, "--output", output]
    cqbench("evaluate", *benchmark_flags(benchmark), *files, *flags, **options)
    return read_rows(output)


def make_benchmark(folder, task_ids, arity=None, version="test"):
    """Tasks `LANGUAGE:NAME` whose target is `run`, with a small reference."""
    signature = {"text": "run", "name": "run", "arity": arity}
    common = {"benchmark_version": version, "stratum": "test", "signature": signature}
    tasks = [{"task_id": each, "language": each.partition(":")[0], **common} for each in task_ids]
    sizes = {
        "human_metrics": {"token_count": 60, "ast_node_count": 80},
        "human_complexity": {"nloc": 10.0, "halstead_v": 300.0},
    }
    write_rows(folder / "tasks.jsonl", tasks)
    write_rows(folder / "references.jsonl", [{"task_id": each, **sizes} for each in task_ids])
    return folder


def score_codes(folder, codes, *flags, **options):
    """Evaluate {task id: code} on a benchmark made for it. The rows, by task id."""
    make_benchmark(folder, codes)
    rows = [{"task_id": task_id, "code": code} for task_id, code in codes.items()]
    predictions = write_rows(folder / "predictions.jsonl", rows)
    results = evaluate(
        folder, predictions, folder / "results.jsonl", "--overwrite", *flags, **options
    )
    return {row["task_id"]: row for row in results}


def rule_of(finding):
    return finding.get("symbol") or finding.get("rule") or finding["check"]


def defect_rules(row):
    return sorted(map(rule_of, row["defect_findings"]))


def reply_with(*tests):
    """A model's reply with these tests, each a mapping or just a check."""
    tests = [{"setup": "", "check": each} if isinstance(each, str) else each for each in tests]
    return f"Here is a suite.\n```json\n{json.dumps({'tests': tests})}\n```\n"


def suite_rows(store):
    """All that a store holds of suites."""
    with open_store(store) as opened:
        return {name: opened.sql(f"FROM {name} ORDER BY ALL").to_pylist() for name in SUITE_TABLES}
