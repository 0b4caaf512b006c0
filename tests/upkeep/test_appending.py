"""`sweep --append` gives the store of one sweep over all the samples, each counted once."""

import gzip
import shutil
from dataclasses import replace

import pytest

from cqbench import InputError, Method, Resources
from tests.support import STARTER, STRUCTURAL, ask, read_rows, snapshot, write_rows
from tests.upkeep.stores import RELEASED, TASK_IDS, answers, rows, run, starter_rows

CAREFUL, REFERENCE = answers("careful"), answers("reference")
FIRST, SECOND = TASK_IDS[:2]
ANSWERS = (
    "SELECT task_id, sample, code FROM samples WHERE model = 'm' AND NOT left_out ORDER BY ALL"
)


@pytest.fixture
def append(workshop, tmp_path):
    """Writes a file, and appends it or its folder to the model `m`."""

    def add(name, content=None, **options):
        file = tmp_path / name if content is None else write_rows(tmp_path / name, content)
        return workshop.sweep(tmp_path / "store", {"m": file}, append=True, **options)

    return add


def row(task_id, code, sample=None):
    return {"task_id": task_id, "code": code} | ({} if sample is None else {"sample": sample})


@pytest.mark.slow
def test_equal_answers_count_twice_and_a_file_counts_once(workshop, append, tmp_path, capsys):
    """The first file leaves a task out and has no answer for another; the second repeats one."""
    first = [row(SECOND, None), *CAREFUL[2:]]
    second = [*REFERENCE[:3], CAREFUL[3], CAREFUL[3]]
    append("first.jsonl", first)
    store = append("second.jsonl", second, resources=Resources(cache=False))
    assert "Distinct inputs: 4 to analyze" in capsys.readouterr().err
    whole = {"m": write_rows(tmp_path / "whole.jsonl", first + second)}
    fresh = workshop.sweep(tmp_path / "fresh", whole)
    assert rows(store, without=["appended"]) == rows(fresh, without=["appended"])

    before = snapshot(store)
    saved_again = write_rows(tmp_path / "again.jsonl", [*second[3:], *second[:3]])
    (tmp_path / "again.jsonl.gz").write_bytes(gzip.compress(saved_again.read_bytes()))
    for name in ("first.jsonl", "second.jsonl", "again.jsonl.gz"):
        append(name)
    workshop.sweep(store, whole)
    assert snapshot(store) == before


@pytest.mark.slow
def test_files_that_were_edited_cut_or_joined_count_no_answer_twice(append, capsys):
    one, two, three = ([row(task, f"x = {n}") for task in TASK_IDS[:6]] for n in range(3))
    append("one.jsonl", one)
    store = append("two.jsonl", two)
    before = snapshot(store)
    with pytest.raises(InputError, match="5 of its answers would count twice"):
        append("two.jsonl", [three[0], *two[1:]])
    append("piece.jsonl", two[1:])
    append("both.jsonl", one + two)
    assert snapshot(store) == before
    append("all.jsonl", one + two + three)
    assert len(ask(store, ANSWERS)) == 18
    append("one.jsonl", [one[0], *(row(task, "y = 1") for task in TASK_IDS[1:6])])
    assert "gains 6 samples, 1 with the answer of an earlier run." in capsys.readouterr().err


@pytest.mark.heavy
def test_a_folder_and_a_file_that_grow(append, tmp_path):
    write_rows(tmp_path / "runs/b/samples.jsonl", [row(FIRST, "a = 1"), row(SECOND, "b = 1")])
    append("runs")
    later = [row(FIRST, "a = 1"), row(SECOND, "b = 2")]
    for content in (later, [*later, row(FIRST, "a = 1")]):
        write_rows(tmp_path / "runs/a/samples.jsonl", content)
        store = append("runs")
    assert ask(store, ANSWERS) == sorted(
        [*((FIRST, n, "a = 1") for n in range(3)), (SECOND, 0, "b = 1"), (SECOND, 1, "b = 2")]
    )


@pytest.mark.slow
def test_numbered_samples_and_retried_requests(append):
    failed = {"task_id": SECOND, "sample": 0, "error": "timeout"}
    append("one.jsonl", [row(FIRST, "a = 1", 0), row(SECOND, "b = 1", 0)])
    two = [row(FIRST, "a = 2", 0), failed]  # a second run, which also numbers from 0
    append("two.jsonl", two)
    append("two.jsonl", [*two, row(SECOND, "b = 2", 0)])
    store = append("three.jsonl", [row(FIRST, "a = 1", 0), row(FIRST, "a = 1", 7)])
    assert ask(store, ANSWERS) == sorted(
        [
            *((FIRST, n, code) for n, code in ((0, "a = 1"), (1, "a = 2"), (7, "a = 1"))),
            *((SECOND, n, code) for n, code in ((0, "b = 1"), (1, "b = 2"))),
        ]
    )


@pytest.mark.heavy
def test_a_seed_tells_two_runs_with_equal_answers_apart(append, tmp_path):
    append("one.jsonl", [row(FIRST, "a = 1", 0)])
    append("two.jsonl", [row(FIRST, "a = 1", 0) | {"seed": 2}])
    (tmp_path / "saved.csv").write_text(f"task_id,code,seed\n{FIRST},a = 1,2\n")
    assert ask(append("saved.csv"), ANSWERS) == [(FIRST, n, "a = 1") for n in range(2)]


@pytest.mark.heavy
def test_without_a_benchmark_equal_rows_stay_tasks_of_their_own(workshop, append, tmp_path):
    first = [{"code": "a = 1"}, {"prompt": "p", "code": "b = 1"}]
    second = [{"code": "a = 1"}, {"code": "c = 1"}, {"prompt": "p", "code": "b = 2"}]
    append("first.jsonl", first, benchmark=None)
    for _ in range(2):
        store = append("second.jsonl", second, benchmark=None)
    whole = {"m": write_rows(tmp_path / "whole.jsonl", first + second)}
    fresh = workshop.sweep(tmp_path / "fresh", whole, benchmark=None)
    assert rows(store, without=["appended"]) == rows(fresh, without=["appended"])


def test_what_cannot_be_appended(workshop, store):
    before, file = snapshot(store), workshop.files["careless"]
    for name, options, message in [
        ("careless", {}, "as a baseline"),
        ("a", {"method": replace(STRUCTURAL, protocol="published")}, "another protocol"),
        ("a", {"overwrite": True}, "not both"),
    ]:
        with pytest.raises(InputError, match=message):
            workshop.sweep(store, {name: file}, append=True, **options)
    assert snapshot(store) == before


@pytest.mark.slow
def test_outcomes_of_tests_follow_an_append_a_rename_and_a_merge(workshop, append, tmp_path):
    tested = replace(STRUCTURAL, run_tests=True)
    right = next(each for each in starter_rows("baselines/reference") if each["task_id"] == FIRST)
    append("first.jsonl", [row(FIRST, right["code"])], method=tested)
    with pytest.raises(InputError, match="Add --run-tests"):
        append("second.jsonl", [row(FIRST, "x = 1")])
    store = append("second.jsonl", method=tested)
    run("rename", store, "m", "n")
    other = workshop.copy(tmp_path / "other", a="careful")
    run("merge", other, store)
    query = f"SELECT passed FROM gates WHERE model = 'n' AND task_id = '{FIRST}' ORDER BY sample"
    assert ask(other, query) == [(True,), (False,)]


@pytest.mark.heavy
def test_a_released_store_is_scored_again_from_its_own_samples(workshop, tmp_path):
    store = shutil.copytree(RELEASED / "format-2", tmp_path / "store")
    for name in ("tasks", "references"):
        write_rows(tmp_path / f"tasks/{name}.jsonl", read_rows(STARTER / f"{name}.jsonl")[:2])
    stored, new = (read_rows(STARTER / f"baselines/{n}.jsonl")[:2] for n in ("careless", "careful"))
    options = {"benchmark": tmp_path / "tasks", "method": Method()}
    for name, content in (("stored", stored), ("new", new)):
        file = write_rows(tmp_path / f"{name}.jsonl", content)
        workshop.sweep(store, {"careless": file}, append=True, **options)
    whole = {"careless": write_rows(tmp_path / "whole.jsonl", stored + new)}
    fresh = workshop.sweep(tmp_path / "fresh", whole, **options)
    for view in ("gates", "findings"):
        query = f"FROM {view} WHERE model = 'careless' ORDER BY ALL"
        assert ask(store, query) == ask(fresh, query)
