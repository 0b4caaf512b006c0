"""Nothing but the sample decides its result."""

import random

import pytest

from cqbench import Evaluator
from tests.support import ROOT, STARTER, evaluate, read_rows, write_rows

pytestmark = pytest.mark.slow

CARELESS = STARTER / "baselines/careless.jsonl"
HOSTILE = {
    "pylintrc": "[MAIN]\ndisable=all\n",
    ".pylintrc": "[MAIN]\ndisable=all\n",
    "pyproject.toml": '[tool.pylint.main]\ndisable = ["all"]\n',
    ".clang-tidy": "Checks: '-*'\nExtraArgs: ['-w']\n",
    "compile_flags.txt": "-w\n",
    ".semgrepignore": "*\n",
    "requests.py": "",
    "stdio.h": "#error hostile\n",
}


@pytest.fixture(scope="module")
def expected():
    return read_rows(STARTER / "results/careless.jsonl")


@pytest.mark.parametrize(
    "flags",
    [
        ["--workers=1", "--shard-size=1000"],
        ["--workers=1", "--shard-size=1"],
        ["--workers=2", "--shard-size=7", "--address=local"],
    ],
    ids=" ".join,
)
def test_workers_order_and_batch_size(tmp_path, expected, flags):
    rows = read_rows(CARELESS)
    random.Random(flags[1]).shuffle(rows)
    shuffled = write_rows(tmp_path / "careless.jsonl", rows)
    assert evaluate(STARTER, shuffled, tmp_path / "out.jsonl", "--no-cache", *flags) == expected


def test_hostile_configuration_in_working_home_and_temporary_folders(tmp_path, expected):
    for folder in ("working", "home", "temporary"):
        (tmp_path / folder).mkdir()
        for name, text in HOSTILE.items():
            (tmp_path / folder / name).write_text(text)
    env = {
        "HOME": tmp_path / "home",
        "TMPDIR": tmp_path / "temporary",
        "PYLINTRC": tmp_path / "home/pylintrc",
        "CPATH": tmp_path / "home",
        "JAVA_TOOL_OPTIONS": "-Xmx1m",
    }
    rows = evaluate(
        STARTER, CARELESS, tmp_path / "out.jsonl", "--no-cache", env=env, cwd=tmp_path / "working"
    )
    assert rows == expected
    assert {file.name for file in (tmp_path / "temporary").iterdir()} == set(HOSTILE)


def test_second_pass_through_one_warm_worker(expected):
    samples = [(row["task_id"], row["code"]) for row in read_rows(CARELESS)]
    leaky = [row["code"] for row in read_rows(ROOT / "tests/cases/verdicts/predictions.jsonl")[:20]]
    with Evaluator("starter") as evaluator:
        first = evaluator.score_batch(samples)
        evaluator.score_batch((samples[0][0], code) for code in leaky)
        assert evaluator.score_batch(samples[::-1])[::-1] == first
    by_task = {row["task_id"]: row for row in expected}
    fields = ("status", "clean_strict", "defects_total", "vulns_total", "vulns_high_sev")
    for verdict in first:
        assert [getattr(verdict, name) for name in fields] == [
            by_task[verdict.task_id][name] for name in fields
        ]
        assert len(verdict.findings) == verdict.defects_total + verdict.vulns_total


def test_a_module_imported_again_has_its_effect_again():
    """Alone, this sample gets `not-callable`, since doctest sets `builtins._` to None."""
    both = "import doctest\ndef run(a):\n    doctest.testmod(a)\n    return _(a)\n"
    alone = "def run(a):\n    return _(a)\n"
    with Evaluator("starter") as evaluator:
        task_id = next(task for task in evaluator.task_ids if task.startswith("python:"))
        verdicts = [evaluator.score(task_id, code) for code in (both, alone, both, alone)]
    assert [[f.rule for f in verdict.findings] for verdict in verdicts] == [
        ["not-callable"],
        [],
    ] * 2


def test_a_relative_import_is_judged_as_a_fresh_pylint_would():
    code = "from . import helpers\ndef run(a):\n    return helpers.twice(a)\n"
    with Evaluator("starter") as evaluator:
        verdicts = [evaluator.score("python:read-config", code) for _ in range(2)]
    assert verdicts[0] == verdicts[1]
    assert "no-name-in-module" in [finding.rule for finding in verdicts[1].findings]
