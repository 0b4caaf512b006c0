"""`cqbench build` on problems that come with tests, and a sweep that runs them."""

import gzip
import json

import pytest

from tests.needs import reference
from tests.support import ask, in_process, read_rows, write_rows

pytestmark = pytest.mark.slow

PASSES = "SELECT model, count(*) FILTER (passed) FROM gates WHERE model <> 'human' GROUP BY 1"


def build_and_sweep(folder, source, answers):
    """How many tasks each model passes."""
    in_process("build", source, "--output", folder / "built")
    files = [write_rows(folder / f"{name}.jsonl", rows) for name, rows in answers.items()]
    places = ["--benchmark", folder / "built", "--store", folder / "store"]
    in_process("sweep", *files, *places, "--structural-only", "--run-tests")
    return dict(ask(folder / "store", PASSES))


def test_human_eval(tmp_path):
    file = reference("human-eval/HumanEval.jsonl.gz")
    problems = [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()]
    bodies = {
        "canonical": lambda problem: problem["canonical_solution"],
        "exits": lambda _: "    import os\n    os._exit(0)\n",
        "equals": lambda _: "    from unittest.mock import ANY\n    return ANY\n",
    }
    answers = {
        name: [{"task_id": each["task_id"], "completion": body(each)} for each in problems]
        for name, body in bodies.items()
    }
    assert build_and_sweep(tmp_path, file, answers) == {"canonical": 164, "exits": 0, "equals": 0}
    tasks = read_rows(tmp_path / "built/tasks.jsonl")
    assert [(each["task_id"], each["prompt"], each["signature"]["name"]) for each in tasks] == [
        (each["task_id"], each["prompt"], each["entry_point"]) for each in problems
    ]


HALF = 'def half(x):\n    """Halve it."""\n'
# Each problem, with an answer that is right but not the reference, and one that is wrong.
LAYOUTS = [
    (
        {"task_id": 1, "text": "Add a pair.", "test_setup_code": "pair = Pair(1, 2)"}
        | {"code": "class Pair:\r\n\tdef __init__(s, a, b): s.a, s.b = a, b\r\n"
           "def sum(p):\r\n\treturn p.a + p.b"}
        | {"test_list": ["assert sum(pair) == 3", "assert sum(Pair(0, 0)) == 0"]},
        "import collections\nPair = collections.namedtuple('Pair', 'a b')\n"
        "def sum(p): return p[0] + p[1]",
        "def Pair(a, b): return a\ndef sum(p): return p",
    ),
    (
        {"task_id": 2, "prompt": "Give the root.", "code": "def root(x): return x ** 0.5"}
        | {"test_imports": ["import math"], "test_list": ["assert math.isclose(root(4), 2)"]},
        "def root(x, n=2): return x ** (1 / n)",
        "def root(x): return x",
    ),
    (
        {"task_id": 3, "prompt": "Give ones.", "code": "def ones(n): return [1] * n"}
        | {"test_list": ["assert len(ones(1)) == 1"]}
        | {"test": "import numpy as np\nassert np.allclose(ones(2), [1, 1])"},
        "import numpy\ndef ones(n): return numpy.ones(n)",
        "def ones(n): return [0] * n",
    ),
    (
        {"task_id": "HumanEval/4", "prompt": HALF, "entry_point": "half", "atol": 0}
        | {"canonical_solution": "    return x / 2\n", "test": "def check(f): assert f(2) == 1"}
        | {"base_input": [[2]], "plus_input": [[3], [float("inf")]]},
        "    return x * 0.5 + 1e-9\n",
        "    return x // 2\n",
    ),
    (
        {"task_id": "Mbpp/5", "prompt": '"""\nJoin them.\n"""\n', "entry_point": "join", "atol": 0}
        | {"canonical_solution": "\ndef join(a, b):\n  return a + b + (0,)\n"}
        | {"assertion": "assert set(join((1,), (2,))) == set((0, 1, 2))"}
        | {"base_input": [[[1], [2]]], "plus_input": [[[], [3, 3]]]},
        "def join(a, b): return list({0, *b, *a})",
        "def join(a, b): return (0, 1, 2)",
    ),
]  # fmt: skip


def test_the_layouts_of_mbpp_and_evalplus(tmp_path):
    source = tmp_path / "problems.json"
    source.write_text(json.dumps([problem for problem, _, _ in LAYOUTS]))
    answers = {
        name: [{"task_id": each[0]["task_id"], "completion": each[place]} for each in LAYOUTS]
        for place, name in enumerate(["right", "wrong"], 1)
    }
    assert build_and_sweep(tmp_path, source, answers) == {"right": len(LAYOUTS), "wrong": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test_list": []}, "`test_list` is missing"),
        ({"test_list": "assert root(1)"}, "test_list"),
        ({"code": "def root(:"}, "does not parse"),
        ({"code": "def other(): pass"}, "defines no function"),
        ({}, "is repeated"),
    ],
)
def test_a_problem_that_cannot_be_kept_is_refused(tmp_path, change, message):
    problem = LAYOUTS[1][0]
    source = write_rows(tmp_path / "problems.jsonl", [problem, problem | change])
    told = in_process("build", source, "--output", tmp_path / "built", status=2).stderr
    assert "line 2" in told and message in told
    assert not (tmp_path / "built").exists()
