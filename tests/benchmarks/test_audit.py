"""`audit` finds each kind of damage, and nothing in a sound benchmark."""

import json

import pytest

from cqbench.benchmarks.checks import Inspection
from cqbench.benchmarks.difficulty import selection_fault
from cqbench.benchmarks.release import FILES
from cqbench.benchmarks.subset import subset
from cqbench.core.locations import Location
from cqbench.inputs.releases import has_digest
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.method import Method
from tests.support import STARTER, cqbench, evaluate, make_benchmark, read_rows, write_rows

EVIDENCE = {
    "score": 3,
    "model_issue_counts": {"a": 3, "b": 5, "c": 9},
    "complexity_qualified_models": {"a": True, "b": True, "c": False},
    "difficulty_qualified_models": {"a": True, "b": True, "c": False},
    "consensus_odc": ["Checking"],
    "consensus_cwes": [],
}


def problems_in(folder):
    checks = Inspection(Benchmark.find(folder), Method()).checks()
    return {check.name: check.problems for check in checks if check.problems}


@pytest.fixture
def few(tmp_path):
    subset(Benchmark.find(STARTER), tmp_path / "few", 6, 0)
    return tmp_path / "few"


def test_a_sound_benchmark(few):
    assert cqbench("audit", "--benchmark", few).stdout.endswith("0 failed checks, 0 warnings.\n")


@pytest.mark.parametrize(
    ("name", "change", "check", "said"),
    [
        ("results/careful", {"task_id": "c:other"}, "ids", "line 2: 'c:other' is not a task"),
        ("baselines/careful", {"task_id": "c:other"}, "ids", "line 2: 'c:other' is not a task"),
        ("tasks", {"difficulty": EVIDENCE}, "selection", "the evidence gives defect_consensus"),
        ("tasks", {"signature": {"name": "f", "text": "def f(a=')', b"}}, "signatures", "line 2"),
        ("references", {"human_complexity": {"nloc": 0}}, "references", "no positive `nloc`"),
        ("results/reference", {"strict_nontrivial": False}, "references", "line 2"),
    ],
)
def test_damage(few, name, change, check, said):
    rows = read_rows(few / f"{name}.jsonl")
    rows[1] |= change
    write_rows(few / f"{name}.jsonl", rows)
    problems = problems_in(few)
    assert set(problems) == {"digests", check}
    assert f"{name}.jsonl" in problems["digests"][0]
    assert said in problems[check][0]


def test_a_missing_reference_fails_the_audit(few):
    write_rows(few / "references.jsonl", read_rows(few / "references.jsonl")[1:])
    assert "no reference for" in cqbench("audit", "--benchmark", few, status=1).stdout


def test_a_rule_that_the_mapping_lacks(few):
    table = few / "mappings/pylint.csv"
    table.write_text(table.read_text().replace("\nunused-argument,", "\nsomething-else,"))
    assert problems_in(few)["mapping"] == ["python: no type for 1 rule: unused-argument"]


@pytest.mark.parametrize(
    ("change", "threshold", "said"),
    [
        ({}, 4, "qualified models"),
        ({"difficulty_qualified_models": {"b": True}}, 4, "fewer than two"),
        ({"score": 5}, 3, "second-highest"),
        ({"consensus_odc": None}, 3, "difficulty.consensus_odc"),
    ],
)
def test_selection(change, threshold, said):
    assert selection_fault("defect_consensus", EVIDENCE, 3) is None
    assert said in selection_fault("defect_consensus", EVIDENCE | change, threshold)


def test_the_official_tasks(official):
    problems = problems_in(official)
    rules = "cqbench/rules/semgrep.json"
    if not has_digest(Location.of(official / rules), FILES[rules]):  # a copy without some links
        [altered] = problems.pop("digests")
        assert rules in altered
    assert set(problems) == {"signatures", "mapping"}
    assert len(problems["signatures"]) == 5


@pytest.mark.slow
def test_rescoring_names_causes(tmp_path):
    body = "def run(a, unused):\n    b = a + 1\n    c = b * 2\n    return [a, b, c]\n"
    codes = {
        "python:silenced": f"# pylint: skip-file\n{body}",
        "python:forged": body,
        "python:hidden": body.replace("a + 1", '__import__("os").system(a)'),
        "python:stub": 'def run():\n    """Soon."""\n    pass\n',
    }
    rows = [{"task_id": task_id, "code": code} for task_id, code in codes.items()]
    human = write_rows(make_benchmark(tmp_path, codes) / "baselines/human.jsonl", rows)
    results = evaluate(tmp_path, human, tmp_path / "results/human.jsonl")
    results[1]["defects_total"] = 0
    write_rows(tmp_path / "results/human.jsonl", results)

    flags = ["--benchmark", tmp_path, "--rescore", "--format", "json"]
    report = json.loads(cqbench("audit", *flags, status=1).stdout)
    found = {
        (each["comparison"], cause["cause"].split(": ")[-1].split(" -> ")[-1], sample["task_id"])
        for each in report["comparisons"]
        for cause in each["causes"]
        for sample in cause["samples"]
    }
    assert found == {
        ("stored vs corrected", "more are found", "python:forged"),
        ("published vs corrected", "suppression marker", "python:silenced"),
        ("published vs corrected", "the analysis is partial on one side", "python:hidden"),
        ("published vs corrected", "explicit_stub", "python:stub"),
    }
    assert "python:stub is explicit_stub under corrected" in report["checks"][-1]["problems"]
    report = json.loads(cqbench("audit", *flags, "--sample", 2, status=1).stdout)
    assert [each["compared"] for each in report["comparisons"]] == [2, 2]
