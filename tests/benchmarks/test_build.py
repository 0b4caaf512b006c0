"""`build`, from source tuples and from source trees."""

import json

import pytest

from cqbench.benchmarks import building
from cqbench.benchmarks.selecting import Selection
from cqbench.benchmarks.source_tree import documented_functions
from cqbench.benchmarks.tuples import read_tuples
from cqbench.core.errors import InputError
from cqbench.core.locations import Location
from cqbench.engine.jobs import Resources
from cqbench.scoring.method import Method
from tests.needs import reference
from tests.support import cqbench, evaluate, read_rows, write_rows

pytestmark = pytest.mark.slow

HEADER = "def total(items: list[int],\n          key=lambda x: x) -> int"
SOUND = f"{HEADER}:\n    keys = map(key, items)\n    return sum(keys)\n"
FAULTY = SOUND.replace("    keys =", "    one = 1\n    two = 2\n    three = 3\n    keys =")


def by_id(file):
    return {row["task_id"]: row for row in read_rows(file)}


def source(name, **changes):
    codes = {"human_code": SOUND, "a_code": FAULTY, "chatgpt_code": FAULTY}
    return {"id": name, "docstring": f"Sum {name}.", **codes, **changes}


def build(tmp_path, tuples, threshold=3, keep_all=False):
    files = [Location.of(write_rows(tmp_path / "python.jsonl", tuples))]
    output, selection = tmp_path / "built", Selection("test", threshold, keep_all)
    tuples = read_tuples(files, None)
    building.build(tuples, output, selection, Method(), Resources(), inputs=files, origin={})
    return output


@pytest.mark.parametrize("keep_all", [False, True])
def test_selection(keep_all, tmp_path, monkeypatch):
    monkeypatch.setattr(building, "TUPLES_AT_ONCE", 3)
    tuples = [
        source("easy", docstring="Sum hard.", a_code=SOUND),
        source("hard"),
        source("near", docstring="Sum hard."),
        source("blank", docstring=" "),
        source("stub", human_code="def total():\n    pass"),
        source("none", human_code="total = 1"),
        source("far", docstring="Sum hard."),
        source("last"),
    ]
    built = build(tmp_path, tuples, keep_all=keep_all)
    dropped = {row["task_id"][7:]: row["reason"] for row in read_rows(built / "dropped.jsonl")}
    assert dropped == {
        **({"hard": "duplicate"} if keep_all else {"easy": "no_consensus"}),
        "near": "duplicate",
        "far": "duplicate",
        "blank": "blank_docstring",
        "stub": "reference_fails_gates",
        "none": "no_function",
    }
    first, last = read_rows(built / "tasks.jsonl")
    assert first["stratum"] == ("no_consensus" if keep_all else "defect_consensus")
    assert last["signature"] == {"text": HEADER, "name": "total", "arity": 2}
    assert last["difficulty"]["model_issue_counts"] == {"a": 3, "chatgpt": 3}
    assert json.loads((built / "manifest.json").read_text())["dropped"]["duplicate"] == 2 + keep_all
    assert "0 failed checks, 0 warnings" in cqbench("audit", "--benchmark", built).stdout
    if keep_all:
        fresh = evaluate(built, built / "baselines/openai.jsonl", tmp_path / "fresh.jsonl")
        assert fresh == read_rows(built / "results/openai.jsonl")


def test_nothing_is_written_if_nothing_is_kept(tmp_path):
    with pytest.raises(InputError, match="No task was kept: 1 no_consensus"):
        build(tmp_path, [source("hard")], threshold=4)
    assert [file.name for file in tmp_path.iterdir()] == ["python.jsonl"]


def test_bad_tuples(tmp_path):
    rows = [source("a"), source("a"), source("b", human_code=None), source("c", language="go")]
    file = write_rows(tmp_path / "python.jsonl", rows)
    message = cqbench("build", file, "--output", tmp_path / "built", status=2).stderr
    for fault in ("2: 'a' is repeated", "3: `human_code` is missing", "4: the language is 'go'"):
        assert f"python.jsonl, line {fault}" in message
    assert list(tmp_path.iterdir()) == [file]


def test_the_official_source(official_rules, tmp_path):
    audit = reference("cqbench-v1/audit")
    cqbench("build", audit / "source", "--output", tmp_path / "built", *official_rules)
    ours, theirs = by_id(tmp_path / "built/tasks.jsonl"), by_id(audit / "tasks.jsonl")
    references = by_id(audit / "references.jsonl")
    assert len(ours) == 68
    assert sum(task["stratum"] == theirs[key]["stratum"] for key, task in ours.items()) == 66
    for key, built in by_id(tmp_path / "built/references.jsonl").items():
        whole, stated = ours[key]["signature"], theirs[key]["signature"]
        assert whole | {"text": stated["text"]} == stated
        lost_its_type = key.startswith("c:") and stated["text"].startswith(stated["name"])
        assert whole["text"].endswith(stated["text"])
        assert (whole != stated) == lost_its_type
        assert ours[key]["prompt"] == theirs[key]["prompt"].replace(
            stated["text"], whole["text"], 1
        )
        assert built["human_metrics"].items() <= references[key]["human_metrics"].items()
        slack = 0.05 if key.startswith("python:") else 1e-9  # Python 3.12 unparses tuples anew
        expected = pytest.approx(references[key]["human_complexity"], rel=slack)
        assert built["human_complexity"] == expected


TREE = {
    "shop/cart.py": '''class Cart:
    @property
    def label(self):
        """Name it.

        Briefly."""
        text = """a
    b"""
        return text + self.name

    def undocumented(self):
        return self.name + "x"

def twice(x): "Double it."; return x * 2
''',
    "shop/broken.py": "def (",
    ".venv/other.py": 'def f(x):\n    "Not ours."\n    return x + 1\n',
    "Cart.java": """class Cart {
    /**
     * Count them.
     * @return the count
     */
    @Override @Named("a b")
    public int count(Map<String, Integer> all, // by name
            int more) {
        return all.size() + more;
    }
    /** {@inheritDoc} */
    int inherited() { return size + 1; }
    // No Javadoc.
    int plain() { return size + 2; }
}
""",
    "cart.c": """/* Copyright nobody. */
int licensed(int x) { return x + 1; }
int limit; /* Of the variable. */
int bare(int x) { return x + 2; }
#include <stddef.h>
// Add one
// to x.

static int
next(int x)
{
    return x + 1;
}
""",
}


@pytest.fixture
def tree(tmp_path):
    for name, text in TREE.items():
        (tmp_path / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "src" / name).write_text(text)
    return tmp_path / "src"


def test_python_functions_stand_alone(tree):
    found = [
        (each.docstring, each.codes["human"]) for each in documented_functions(tree, "python", {})
    ]
    assert found == [
        (
            "Name it.\n\nBriefly.",
            'def label(self):\n    text = """a\n    b"""\n    return text + self.name',
        ),
        ("Double it.", "def twice(x): return x * 2"),
    ]


def test_from_source(tree, tmp_path):
    built = tmp_path / "built"
    cqbench("build", "--from-source", tree, "--output", built)
    tasks = by_id(built / "tasks.jsonl")
    assert {
        key: (*task["signature"].values(), task["docstring"]) for key, task in tasks.items()
    } == {
        "python:shop/cart.py:3": ("def label(self)", "label", 1, "Name it.\n\nBriefly."),
        "java:Cart.java:6": (
            "public int count(Map<String, Integer> all, int more)",
            "count",
            2,
            "Count them.\n@return the count",
        ),
        "c:cart.c:9": ("static int next(int x)", "next", 1, "Add one\nto x."),
    }
    assert list(json.loads((built / "manifest.json").read_text())["unread_files"]) == [
        "shop/broken.py"
    ]


def test_rules_must_apply_to_the_sources_language(tmp_path):
    rule = {"id": "r", "message": "m", "languages": ["c"], "severity": "ERROR", "pattern": "f()"}
    rules = write_rows(tmp_path / "rules.json", [{"rules": [rule | {"metadata": {"cwe": "78"}}]}])
    tuples = write_rows(tmp_path / "python.jsonl", [source("a")])
    flags = ["--output", tmp_path / "built", "--name", "test", "--rules", rules]
    assert "applies to python" in cqbench("build", tuples, *flags, status=2).stderr
