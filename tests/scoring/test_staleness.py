"""A second sweep gives what a first one would."""

import shutil

import pytest

import cqbench as api
from tests.support import (
    CAREFUL,
    ROOT,
    STARTER,
    ask,
    cqbench,
    make_benchmark,
    quick_sweep,
    read_rows,
    write_rows,
)


@pytest.mark.slow
def test_a_sample_that_failed_under_a_low_limit_is_scored_again(tmp_path):
    slow = "def run(x):\n" + "".join(f"    x = [x, {n}, str(x)]\n" for n in range(30_000))
    benchmark = make_benchmark(tmp_path / "benchmark", ["python:a"])
    file = write_rows(tmp_path / "m.jsonl", [{"task_id": "python:a", "code": slow}])
    flags = ["--benchmark", benchmark, "--store", tmp_path / "store", "--structural-only"]
    for seconds, status in ((1, "failed"), (100, "nontrivial")):
        cqbench("sweep", file, *flags, env={"CQBENCH_CPU_SECONDS": seconds})
        assert ask(tmp_path / "store", "SELECT status FROM gates") == [(status,)]


@pytest.mark.parametrize("part", ["results", "baselines"])
def test_a_changed_baseline_is_read_again(tmp_path, part):
    benchmark = shutil.copytree(STARTER, tmp_path / "benchmark")
    shutil.copytree(ROOT / "mappings", tmp_path / "mappings")
    options = {"benchmark": benchmark, "rescore_baselines": part == "baselines"}
    tokens = "SELECT sum(token_count) FROM gates WHERE model = '{}'"
    quick_sweep([], tmp_path / "store", **options).close()
    write_rows(benchmark / part / "careful.jsonl", read_rows(benchmark / part / "hurried.jsonl"))
    quick_sweep([], tmp_path / "store", **options).close()
    careful, hurried = (ask(tmp_path / "store", tokens.format(m)) for m in ("careful", "hurried"))
    assert careful == hurried


def test_a_language_may_be_given_as_a_string(tmp_path):
    quick_sweep({"m": CAREFUL}, tmp_path, languages="python").close()
    assert ask(tmp_path, "SELECT DISTINCT language FROM gates") == [("python",)]


@pytest.mark.parametrize(
    "wrong",
    [
        {"languages": 3},
        {"overwrite": "no"},
        {"method": "published"},
        {"resources": 2},
        {"columns": {"code": "x"}},
        {"benchmark": 3},
        {"predictions": None},
        {"predictions": {7: CAREFUL}},
    ],
    ids=str,
)
def test_wrong_arguments_are_bad_input(tmp_path, wrong):
    with pytest.raises(api.InputError):
        quick_sweep(**{"predictions": {"m": CAREFUL}, "store": tmp_path / "store"} | wrong)
    assert not (tmp_path / "store").exists()
