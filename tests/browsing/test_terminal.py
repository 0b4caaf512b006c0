"""`cqbench show` and `cqbench diff`."""

import json
from collections import Counter

import pytest
from markdown_it import MarkdownIt

from cqbench import sweep
from tests.browsing.stores import CLEAN, EARLY, FAULTY, LATE, TASKS
from tests.mixed_store import ROWS, SEVERAL
from tests.support import CAREFUL, CARELESS, ROOT, in_process, quick_sweep, rule_of, write_rows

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


def test_filler_fails_the_gate_though_its_rate_is_higher(tmp_path):
    rows = [
        {"model": model, "task_id": number, "code": code, "language": "python"}
        for model, code in (("honest", FAULTY), ("filler", CLEAN))
        for number in range(20)
    ]
    sweep(write_rows(tmp_path / "rows.jsonl", rows), store=tmp_path / "store").close()
    found = diff(tmp_path / "store", "honest", "filler", "--fail-if-worse", status=3)
    assert found["rates"][0]["verdict"] == "better"


def test_findings_that_were_not_recorded_are_not_compared(mixed):
    found = diff(mixed, "frozen", SEVERAL)
    assert found["rules_worse"] == found["rules_better"] == []
    assert {row["new_rules"] for row in found["tasks_worse"]} == {None}
    assert [note for note in found["notes"] if "record no findings" in note]


def test_without_analyzers_the_strictest_gate_decides(tmp_path):
    quick_sweep({"a": CAREFUL, "b": CARELESS}, tmp_path / "store").close()
    assert diff(tmp_path / "store", "a", "b")["verdict"].startswith("Strict-nontrivial: b ")
    arguments = ["diff", "--store", tmp_path / "store", "a", "b", "--language=c"]
    assert "no task in common in c" in in_process(*arguments, status=2).stderr


def test_hostile_names_stay_text_in_markdown_and_in_the_terminal(hostile):
    text = in_process("diff", "--store", hostile, EARLY, LATE, "--fail-if-worse", status=3).stdout
    assert "duplicate-key" in text
    markdown = in_process("diff", "--store", hostile, EARLY, LATE, "--format=markdown").stdout
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    assert rendered.count("<table>") == 3
    assert rendered.count("&lt;img src=x&gt; '&quot;; -- $model | [l](u)") == 2 + 2 + 7
    assert [bad for bad in ("<a", "<img", "<script", "\x1b", "\u202e") if bad in rendered] == []
    assert "\x1b" not in text and "\u202e" not in text
