"""`sweep --run-tests` beside human-eval's own runner: `python -m perf.human_eval_speed FILE`.

FILE is HumanEval.jsonl.gz. The runner has the sandbox's Python and its namespaces, so that it
reaches no network, and as many workers as the sweep. The verdicts must be equal.
"""

import argparse
import gzip
import json
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cqbench
from cqbench.engine.machine import usable_workers
from cqbench.sandbox.bubblewrap import PYTHON, bwrap_command
from cqbench.toolchain.install import ensure_all
from cqbench.toolchain.suite_pins import LIBRARIES, SANDBOX
from perf.measure import seconds, show, workspace
from perf.suite_speed import write

_RUNNER = """
import contextlib, json, sys
from human_eval.data import stream_jsonl, write_jsonl
from human_eval.evaluation import evaluate_functional_correctness

problems, samples = json.load(sys.stdin)
write_jsonl("problems.jsonl", problems)
write_jsonl("samples.jsonl", samples)
with contextlib.redirect_stdout(sys.stderr):
    evaluate_functional_correctness("samples.jsonl", [1], int(sys.argv[1]), 10, "problems.jsonl")
print(json.dumps([row["passed"] for row in stream_jsonl("samples.jsonl_results.jsonl")]))
"""
Rows = list[dict[str, Any]]


def samples_for(problems: Rows, count: int) -> Rows:
    """All distinct. Every fourth returns a constant; the others are the canonical solution."""
    return [
        {"task_id": problem["task_id"], "completion": f"    _variant = {number}\n{body}"}
        for problem in problems
        for number in range(count)
        for body in ["    return _variant\n" if number % 4 == 3 else problem["canonical_solution"]]
    ]


def their_verdicts(folder: Path, problems: Rows, samples: Rows) -> tuple[list[bool], float]:
    ensure_all([SANDBOX, LIBRARIES])
    (target := folder / "runner").mkdir()
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        str(target),
        "human-eval==1.0.3",
        "tqdm",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    runner: Any = SimpleNamespace(name="runner", pypi=True, packages=lambda _: target)
    command = [*bwrap_command([LIBRARIES, runner], target), PYTHON, "-c", _RUNNER, usable_workers()]
    started = time.perf_counter()
    given = json.dumps([problems, samples]).encode()
    done = subprocess.run(list(map(str, command)), input=given, capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode()[-2000:])
    return json.loads(done.stdout), time.perf_counter() - started


def main(file: Path, problem_count: int | None, count: int) -> None:
    problems = [*map(json.loads, gzip.decompress(file.read_bytes()).splitlines())][:problem_count]
    samples = samples_for(problems, count)
    with workspace() as folder:
        theirs, plain = their_verdicts(folder, problems, samples)
        show(f"human-eval, {len(samples):,} samples, {sum(theirs):,} pass", f"{plain:.1f} s")
        seconds("build", write(folder / "problems.jsonl", problems), "--output", folder / "built")
        sweep = ["sweep", write(folder / "model.jsonl", samples), "--benchmark", folder / "built"]

        def timed(work: str, store: str, *flags: str) -> None:
            taken = seconds(*sweep, "--store", folder / store, "--no-cache", "--run-tests", *flags)
            with cqbench.open_store(folder / store) as opened:
                rows = opened.sql("FROM gates WHERE model = 'model' ORDER BY position, sample")
            if rows["passed"].to_pylist() != theirs:
                sys.exit(f"{work}: the verdicts differ from human-eval's.")
            show(work, f"{plain / taken:.2f}x: {taken:.1f} s, with equal verdicts")

        seconds(*sweep, "--store", folder / "stored", "--structural-only")
        timed("the tests alone, of a stored model", "stored", "--structural-only")
        timed("tests, gates and complexity", "structural", "--structural-only")
        timed("tests and the whole analysis", "whole")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--problems", type=int, help="only the first so many")
    parser.add_argument("--samples", type=int, default=20, help="for each problem")
    arguments = parser.parse_args()
    main(arguments.file, arguments.problems, arguments.samples)
