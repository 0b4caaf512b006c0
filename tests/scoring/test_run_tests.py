"""`--run-tests`: what is stored, what is run again, and what never runs."""

import shutil
import signal
import time

import pytest

from cqbench import Evaluator, InputError, Method
from tests.support import (
    ROOT,
    STARTER,
    ask,
    benchmark_flags,
    in_process,
    make_benchmark,
    quick_sweep,
    read_rows,
    write_rows,
)

TESTED = Method(structural_only=True, run_tests=True)
DOUBLES = "assert run(2) == 4"
RIGHT, WRONG = "def run(x):\n    return x * 2\n", "def run(x):\n    return x * 3\n"
OUTCOMES = "SELECT model, task_id, passed, test_outcome FROM gates ORDER BY model, position, sample"


def benchmark_with(folder, **tests):
    """Python tasks by these names, and a Java one."""
    make_benchmark(folder, [*(f"python:{name}" for name in tests), "java:other"])
    tasks = zip(read_rows(folder / "tasks.jsonl"), [*tests.values(), "assert true;"], strict=True)
    write_rows(folder / "tasks.jsonl", [task | {"tests": own} for task, own in tasks])
    return folder


@pytest.fixture
def sweep(tmp_path, capsys):
    """Sweeps models that answer the task `a`. Returns the outcomes, and what the sweep told."""

    def run(tests, method=TESTED, **codes):
        benchmark = benchmark_with(tmp_path / "benchmark", a=tests)
        files = {
            name: write_rows(
                tmp_path / f"{name}.jsonl", [{"task_id": "python:a", "code": f"{code}# {tmp_path}"}]
            )
            for name, code in codes.items()
        }
        quick_sweep(files, tmp_path / "store", benchmark=benchmark, method=method).close()
        rows = ask(tmp_path / "store", OUTCOMES)
        return {model: outcome for model, _, _, outcome in rows}, capsys.readouterr().err

    return run


def test_each_kind_of_outcome(tmp_path):
    short = {"code": DOUBLES, "timeout": 0.2}
    tests = dict.fromkeys(("right", "wrong", "broken", "blank", "absent"), DOUBLES)
    benchmark = benchmark_with(tmp_path / "benchmark", **tests, loops=short, untested=None)
    codes = {"right": RIGHT, "wrong": WRONG, "broken": "def run(:", "blank": " "}
    codes |= {"loops": "def run(x):\n    while True: pass", "untested": RIGHT}
    rows = [{"task_id": f"python:{name}", "code": code} for name, code in codes.items()]
    file = write_rows(tmp_path / "m.jsonl", rows)
    flags = ["--structural-only", "--run-tests"]
    in_process("sweep", file, "--benchmark", benchmark, "--store", tmp_path / "store", *flags)
    assert [row[2:] for row in ask(tmp_path / "store", OUTCOMES)] == [
        (True, "passed"),
        (False, "failed"),
        (False, "error"),
        (False, "no_answer"),
        (False, "no_answer"),
        (False, "timeout"),
        (None, None),
        (None, None),
    ]


def test_without_the_flag_no_sandbox_starts_and_with_it_a_stored_model_is_tested(sweep):
    untested = Method(structural_only=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr("cqbench.sandbox.sandbox.Sandbox.run")
        assert sweep("not read", untested, one=RIGHT, two=WRONG)[0] == {"one": None, "two": None}
    outcomes, told = sweep(DOUBLES, one=RIGHT)
    assert outcomes == {"one": "passed", "two": None}
    assert "Distinct inputs" not in told
    assert "Distinct runs" not in sweep(DOUBLES, one=RIGHT)[1]
    assert "1 cached" in sweep(DOUBLES, same=RIGHT)[1].partition("Distinct runs")[2]


def test_outcomes_are_never_those_of_other_tests(sweep):
    assert sweep(DOUBLES, one=RIGHT, two=WRONG)[0] == {"one": "passed", "two": "failed"}
    assert sweep("assert run(2) == 6", one=RIGHT)[0] == {"one": "failed", "two": "passed"}
    outcomes, told = sweep(DOUBLES, Method(structural_only=True), one=RIGHT)
    assert outcomes == {"one": None, "two": None}
    assert "add --run-tests" in told


@pytest.mark.parametrize("released", ["format-1", "format-2"])
def test_a_released_store_takes_the_starters_tests(released, tmp_path):
    store = shutil.copytree(ROOT / "tests/stores" / released, tmp_path / "store")
    for name in ("tasks", "references", "baselines/hurried"):
        write_rows(tmp_path / f"two/{name}.jsonl", read_rows(STARTER / f"{name}.jsonl")[:2])
    places = ["--benchmark", tmp_path / "two", "--store", store]
    in_process("sweep", tmp_path / "two/baselines/hurried.jsonl", *places, "--run-tests")
    assert [row[3] for row in ask(store, OUTCOMES) if row[0] == "hurried"] == ["passed", "failed"]


def test_a_new_analysis_keeps_the_outcomes(sweep, monkeypatch):
    sweep(DOUBLES, one=RIGHT)
    monkeypatch.setenv("CQBENCH_CPU_SECONDS", "29")
    outcomes, told = sweep(DOUBLES, Method(structural_only=True), one=RIGHT)
    assert "to analyze" in told
    assert outcomes == {"one": "passed"}


def test_a_timeout_with_cpu_time_to_spare_is_tried_again(sweep):
    tests, sleeps = {"code": DOUBLES, "timeout": 0.2}, "import time\ntime.sleep(9)\n"
    for _ in range(2):
        outcomes, told = sweep(tests, one=sleeps)
        assert outcomes == {"one": "inconclusive"}
        assert "Distinct runs: 1 to analyze" in told


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        (None, "No Python task"),
        (" ", "line 1"),
        (["assert run(1)"], "line 1"),
        ({"code": DOUBLES, "timeout": 0}, "timeout"),
        ({"code": DOUBLES, "setup": ""}, "setup"),
    ],
)
def test_bad_tests_are_refused(sweep, tmp_path, tests, message):
    with pytest.raises(InputError, match=message):
        sweep(tests, one=RIGHT)
    assert not (tmp_path / "store").exists()


def test_evaluate_writes_the_outcomes(tmp_path):
    benchmark = benchmark_with(tmp_path / "benchmark", a=DOUBLES)
    file = write_rows(tmp_path / "m.jsonl", [{"task_id": "python:a", "code": RIGHT}])
    files = ["--predictions", file, "--output", tmp_path / "results.jsonl"]
    in_process("evaluate", *benchmark_flags(benchmark), *files, "--structural-only", "--run-tests")
    assert [row.get("passed") for row in read_rows(tmp_path / "results.jsonl")] == [True, None]


def test_an_evaluator_runs_the_tasks_tests_or_those_given(tmp_path):
    benchmark = benchmark_with(tmp_path, a=DOUBLES, b=None)
    samples = [("python:a", RIGHT), ("python:a", ""), ("python:a", WRONG), ("python:b", WRONG)]
    with Evaluator(benchmark, TESTED) as evaluator:
        assert [each.passed for each in evaluator.score_batch(samples)] == [
            True,
            False,
            False,
            None,
        ]
        given = [None, None, {"code": "assert run(1) == 3"}, "assert run(1) == 3"]
        verdicts = evaluator.score_batch(samples, tests=given)
        assert [each.passed for each in verdicts] == [True, False, True, True]

        def interrupt(*_):
            raise TimeoutError

        previous, started = signal.signal(signal.SIGALRM, interrupt), time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, 0.5)
        with pytest.raises(TimeoutError):
            evaluator.score("python:a", RIGHT, tests={"code": "time.sleep(99)", "timeout": 99})
        signal.signal(signal.SIGALRM, previous)
        assert evaluator.score("python:a", RIGHT).passed
        assert time.monotonic() - started < 60
    with Evaluator(benchmark, Method(structural_only=True)) as evaluator:
        assert evaluator.score("python:a", RIGHT).passed is None
        with pytest.raises(InputError, match="run_tests"):
            evaluator.score("python:a", RIGHT, tests=DOUBLES)
