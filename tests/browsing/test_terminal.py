"""`cqbench show` and `cqbench diff`."""

import json
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from cqbench import sweep
from cqbench.browsing.obstacles import Side, obstacles
from tests.browsing.stores import CLEAN, EARLY, FAULTY, LATE, TASKS
from tests.mixed_store import ROWS, SEVERAL
from tests.support import ROOT, in_process, rule_of, write_rows

pytestmark = pytest.mark.slow


def diff(store, *arguments, status=0):
    done = in_process("diff", "--store", store, *arguments, "--format=json", status=status)
    return json.loads(done.stdout)


def test_show_draws_findings_under_their_lines(hostile):
    shown = in_process("show", "--store", hostile, TASKS[1], "--model", LATE, "--replies").stdout
    lines = shown.splitlines()
    at = next(number for number, line in enumerate(lines) if line.startswith("3 |     return {"))
    assert lines[at + 1].index("^") == lines[at].index("{")
    assert "^ duplicate-key (" in lines[at + 1]
    assert "sample 0: defects only" in shown
    assert "Raw reply" in shown
    assert "step-900" not in shown
    assert "\x1b" not in shown and "\u202e" not in shown


def test_show_gives_tests_and_errors(hostile):
    shown = in_process("show", "--store", hostile, 7).stdout
    assert "suite 1: unfaithful\n  Test 0: passed\n  1 | n = 1\n" in shown
    assert "  Double it. </pre>" in shown
    assert shown.count("\n  ValueError: </pre>") == 2
    assert "\x1b" not in shown


def test_show_takes_the_texts_that_an_old_store_lacks_only_from_its_own_benchmark():
    arguments = ["--store", ROOT / "tests/stores/format-1", "--benchmark=starter", "any"]
    assert "other tasks" in in_process("show", *arguments, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["show", "write-atomically"], "Did you mean 'python:write-atomically'?"),
        (["show", "python:write-atomically", "--model=nobody"], "nothing of 'nobody'"),
        (["diff", "careful", "nobody"], "no scores of a model 'nobody'"),
        (["diff", "careful", "\udcff"], "no scores of a model"),
        (["diff", "careful", "careful"], "two different"),
        (["diff", "careful", "hurried", "--rate=passed_at_1"], "Give clean_strict_at_1"),
    ],
)
def test_bad_input(mixed, arguments, message):
    assert message in in_process(*arguments, "--store", mixed, status=2).stderr


def test_diff_agrees_with_the_results_files_in_both_directions(mixed):
    found = diff(mixed, "careful", "careless", "--top=999", "--fail-if-worse", status=3)
    pairs = list(zip(ROWS["careful"], ROWS["careless"], strict=True))
    worse = {a["task_id"] for a, b in pairs if a["clean_strict"] and not b["clean_strict"]}
    better = {a["task_id"] for a, b in pairs if b["clean_strict"] and not a["clean_strict"]}
    assert {row["task_id"] for row in found["tasks_worse"]} == worse
    assert {row["task_id"] for row in found["tasks_better"]} == better
    clean = found["rates"][0]
    assert clean["change"] == pytest.approx((len(better) - len(worse)) / len(pairs))
    assert clean["change_lo"] < clean["change"] < clean["change_hi"] < 0

    moved = Counter()
    for pair in pairs:
        for sign, row in zip((-1, 1), pair, strict=True):
            moved.update(dict.fromkeys(map(rule_of, row["defect_findings"]), sign))
    rules = [row for row in found["rules_worse"] + found["rules_better"] if row["kind"] == "defect"]
    assert {row["rule"]: round(row["change"] * len(pairs)) for row in rules} == {
        rule: change for rule, change in moved.items() if change
    }

    back = diff(mixed, "careless", "careful", "--top=999", "--fail-if-worse")
    assert back["rates"][0]["change_lo"] == -clean["change_hi"]
    assert back["totals"]["tasks_better"] == len(worse)


def test_a_loss_that_is_not_significant_passes_the_gate(mixed):
    found = diff(mixed, "lucky", "careless", "--fail-if-worse")
    assert found["rates"][0]["change"] < 0
    assert not found["worse"]


@pytest.fixture(scope="module")
def shortcuts(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("shortcuts")
    models = ("honest", FAULTY, 20), ("filler", CLEAN, 20), ("partial", CLEAN, 8)
    rows = [
        {"model": model, "task_id": number, "code": code, "language": "python"}
        for model, code, tasks in models
        for number in range(tasks)
    ]
    sweep(write_rows(folder / "rows.jsonl", rows), store=folder / "store").close()
    return folder / "store"


def test_filler_fails_the_gate_though_its_rate_is_higher(shortcuts):
    found = diff(shortcuts, "honest", "filler", "--fail-if-worse", status=3)
    assert found["rates"][0]["verdict"] == "better"


def test_the_gate_does_not_pass_on_a_part_of_the_tasks(shortcuts):
    found = diff(shortcuts, "honest", "partial", "--fail-if-worse", status=2)
    assert found["rates"][0]["verdict"] == "better"
    assert "on 12 of the 20 tasks" in found["obstacles"][0]


def test_findings_that_were_not_recorded_are_not_compared(mixed):
    found = diff(mixed, "frozen", SEVERAL)
    assert found["rules_worse"] == found["rules_better"] == []
    assert {row["new_rules"] for row in found["tasks_worse"]} == {None}
    assert [note for note in found["notes"] if "record no findings" in note]


def test_without_analyzers_the_strictest_gate_decides(uneven):
    found = diff(uneven, "a", "b")
    assert found["verdict"].startswith("Strict-nontrivial: b ")
    assert found["obstacles"] == []
    arguments = ["diff", "--store", uneven, "a", "b", "--language=c"]
    assert "no task in common in c" in in_process(*arguments, status=2).stderr


def test_the_gate_does_not_pass_a_model_on_which_no_analyzer_ran(uneven):
    arguments = [uneven, "careful", "a", "--language=python", "--fail-if-worse"]
    found = diff(*arguments, status=2)
    assert not found["worse"]
    assert found["obstacles"][0].startswith("Clean: a has no such result on 20 of the 20 tasks")
    assert diff(*arguments, "--rate=strict_nontrivial_rate")["obstacles"] == []


def side(name, protocol="corrected", tested=20):
    rates = {"n": 60, "tested": tested, "clean_strict_at_1": 0.5}
    rates["clean_and_correct_at_1"] = 0.5 if tested else None
    return Side({"model": name, "protocol": protocol}, rates)


@pytest.mark.parametrize(
    ("before", "after", "row", "expected"),
    [
        (side("a"), side("b"), {"tasks": 20, "same_scoring": True}, []),
        (side("a"), side("b", tested=0), None, ["on 20 of the 20 tasks"]),
        (side("a"), side("b"), {"tasks": 19, "same_scoring": True}, ["on 1 of the 20 tasks"]),
        (side("a"), side("b"), {"tasks": 20, "same_scoring": False}, ["rule sets"]),
        (side("a"), side("b", "study"), {"tasks": 20, "same_scoring": False}, ["protocols"]),
        (side("a", tested=5), side("b"), {"tasks": 5, "same_scoring": True}, ["fewer than 6"]),
    ],
)
def test_what_could_hide_a_fall(before, after, row, expected):
    found = obstacles(before, after, {"clean_and_correct_at_1": row})
    assert all(part in text for part, text in zip(expected, found, strict=True))


def test_hostile_names_stay_text_in_markdown_and_in_the_terminal(hostile):
    text = in_process("diff", "--store", hostile, EARLY, LATE, "--fail-if-worse", status=3).stdout
    assert "duplicate-key" in text
    markdown = in_process("diff", "--store", hostile, EARLY, LATE, "--format=markdown").stdout
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    assert rendered.count("<table>") == 3
    assert rendered.count("&lt;img src=x&gt; '&quot;; -- $model | [l](u)") == 2 + 2 + 7
    assert [bad for bad in ("<a", "<img", "<script", "\x1b", "\u202e") if bad in rendered] == []
    assert "\x1b" not in text and "\u202e" not in text
