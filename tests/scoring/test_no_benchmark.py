"""Code that answers no benchmark, through `Evaluator` and through `sweep`."""

import pytest

from cqbench import Evaluator, InputError, Method, sweep
from cqbench.scoring.benchmark import NoBenchmark
from tests.needs import reference
from tests.support import STRUCTURAL, ask, write_rows

ADD = "def add(a, b):\n    return a + b\n"
SHELL = "import os\n\n\ndef run(name):\n    os.system(name)\n"
JAVA = "int add(int a, int b) {\n    return a + b;\n}\n"
ABSTRACT = "class Shape(abc.ABC):\n    @abc.abstractmethod\n    def area(self): ...\n"
STATUSES = [
    ("python", ADD, "nontrivial"),
    ("python", "print(sum(map(int, input().split())))", "nontrivial"),
    ("python", "@dataclass\nclass Point:\n    x: int\n", "nontrivial"),
    ("python", ABSTRACT + ADD, "nontrivial"),
    ("python", "def is_open():\n    return True\n" + ADD, "nontrivial"),
    ("python", ABSTRACT, "explicit_stub"),
    ("python", ADD + "def solve():\n    pass\n", "explicit_stub"),
    ("python", "def solve():\n    return 0\nprint(solve())", "constant_noop"),
    ("python", "I cannot help with that.", "parse_error"),
    *(
        ("python", text, "target_missing")
        for text in (
            *("Sorry", "this is impossible", "Answer: yes", "# TODO", "import os\npass"),
            *("class Solution:\n    pass", "raise NotImplementedError('later')"),
        )
    ),
    ("python", " \n", "empty"),
    ("java", JAVA, "nontrivial"),
    ("java", f"class Sums {{\n    private Sums() {{}}\n{JAVA}}}", "nontrivial"),
    ("java", "record Point(int x, int y) {}", "nontrivial"),
    ("java", "enum Color { RED }", "nontrivial"),
    ("java", "public class Solution {}", "target_missing"),
    ("java", "int add(int a, int b);", "target_missing"),
    ("java", "void f() { throw new UnsupportedOperationException(); }", "explicit_stub"),
    ("c", JAVA, "nontrivial"),
    ("c", "struct point { int x; };", "nontrivial"),
    ("c", "int add(int a, int b);", "target_missing"),
    ("c", "no idea", "target_missing"),
    ("c", "int main(void) { return 0; }", "constant_noop"),
]


def fenced(label, code):
    return f"Here it is:\n```{label}\n{code}```\n"


@pytest.fixture(scope="module")
def gates():
    with Evaluator(None, STRUCTURAL) as evaluator:
        yield evaluator


def test_the_gates_that_need_no_task_hold(gates):
    languages, texts, _ = zip(*STATUSES, strict=True)
    verdicts = gates.score_batch([(None, text) for text in texts], language=languages)
    assert [(each.language, each.code, each.status) for each in verdicts] == STATUSES
    assert all(each.strict_nontrivial == (each.status == "nontrivial") for each in verdicts)


@pytest.mark.parametrize(
    ("reply", "language", "code"),
    [
        (fenced("bash", "ls\n") + fenced("Java", JAVA), "java", JAVA),
        (fenced("c", JAVA), "c", JAVA),
        (fenced("", ADD), "python", ADD),
        (f"<think>\n{fenced('java', JAVA * 2)}</think>\n{fenced('py', ADD)}", "python", ADD),
        (fenced("py", "def add(a, b): ...\n") + fenced("py", ADD), "python", ADD),
        (fenced("py", ADD) + fenced("py", "def test_add():\n    add(1, 2)\n"), "python", ADD),
        (
            fenced("py", ADD) + fenced("py", "def twice(a):\n    return add(a, a)\n"),
            "python",
            ADD + "def twice(a):\n    return add(a, a)\n",
        ),
        (fenced("", "1 2\n") + fenced("python", "print(input())\n"), "python", "print(input())\n"),
        ("I cannot.", "python", "I cannot."),
    ],
)
def test_a_reply_gives_its_language_and_its_answer(gates, reply, language, code):
    verdict = gates.score_text(reply, extract=True)
    assert (verdict.task_id, verdict.language, verdict.code) == (None, language, code)


def test_a_text_needs_a_language_that_can_be_scored(gates):
    for language in (None, "rust", 3):
        with pytest.raises(InputError, match="give python, java or c"):
            gates.score_text(ADD, language)
    with pytest.raises(InputError, match="no benchmark"):
        gates.score("python:add", ADD)


@pytest.mark.slow
def test_a_text_has_its_findings_and_its_tests():
    with Evaluator(None, Method(run_tests=True)) as evaluator:
        texts = [ADD, ADD.replace("+", "-"), SHELL]
        verdicts = evaluator.score_batch(
            [(None, text) for text in texts],
            language="Python",
            tests=["assert add(1, 2) == 3"] * 2 + [None],
        )
    assert [(v.clean_strict, v.passed, [f.rule for f in v.findings]) for v in verdicts] == [
        (True, True, []),
        (True, False, []),
        (False, None, ["python.shell-command"]),
    ]


def test_the_default_rules_are_the_official_ones_once_fetched(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CQBENCH_HOME", str(tmp_path))
    assert NoBenchmark().rulebook_files()[0].name == "semgrep.yaml"
    [line] = capsys.readouterr().err.splitlines()
    assert "starter" in line
    assert "cqbench fetch" in line
    (tmp_path / "benchmarks").mkdir()
    (tmp_path / "benchmarks/cqbench-v1").symlink_to(reference("cqbench-v1/mappings").parent)
    reference("cqbench-v1/cqbench/rules/semgrep.json")
    rules, mappings = NoBenchmark().rulebook_files()
    assert (rules.name, mappings.parents[0].name) == ("semgrep.json", "cqbench-v1")
    assert capsys.readouterr().err == ""


def test_models_that_answered_other_tasks_are_not_ranked_together(tmp_path):
    files = [
        write_rows(
            tmp_path / f"{name}.jsonl", [{"task_id": task, "language": "python", "code": ADD}]
        )
        for name, task in (("a", "easy"), ("b", "hard"), ("c", "hard"))
    ]
    sweep(files, store=tmp_path / "store").close()
    standings = "SELECT model, rank, not_ranked FROM leaderboard WHERE language = 'all'"
    assert ask(tmp_path / "store", standings) == [
        ("b", 1, None),
        ("c", 1, None),
        ("a", None, "other tasks"),
    ]
