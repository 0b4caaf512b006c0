"""What the viewer's pages say, on every kind of store."""

import shutil
from collections import Counter
from contextlib import closing

import pytest

from cqbench import Method, open_store
from cqbench.browsing.address import Address
from cqbench.browsing.highlighting import highlighted
from cqbench.browsing.pages import PAGES
from cqbench.browsing.viewer import Viewer
from cqbench.core.locations import Location
from tests.browsing.stores import (
    EARLY,
    HOSTILE,
    LATE,
    SOURCE,
    add_suites,
    address_of,
    links_in,
    text_of,
)
from tests.mixed_store import ROWS, SEVERAL, TASKS
from tests.support import (
    CAREFUL,
    HURRIED,
    ROOT,
    ask,
    in_process,
    make_benchmark,
    quick_sweep,
    rule_of,
    snapshot,
    write_rows,
)

pytestmark = pytest.mark.slow


def viewing(store, benchmark=None):
    return closing(Viewer(Location.of(store), benchmark))


@pytest.fixture(scope="module")
def viewer(mixed):
    with viewing(mixed) as opened:
        yield opened


@pytest.fixture(scope="module")
def hostile_viewer(hostile):
    before = snapshot(hostile)
    with viewing(hostile) as opened:
        yield opened
    assert snapshot(hostile) == before


def lists(viewer, path, **values):
    return PAGES[path](viewer.snapshot(), Address.of(path, **values)).lists


def only(viewer, path, **values):
    [found] = lists(viewer, path, **values).values()
    return found


def read(viewer, path, status=200, **values):
    given, page = viewer.page(Address.of(path, **values))
    assert given == status, text_of(page)
    return text_of(page)


def crawl(viewer):
    """Follows one link to each kind of page, and one sort of each. Returns their paths."""
    waiting, seen = ["/"], set()
    while waiting:
        address = address_of(waiting.pop())
        kind = address.path, any("sort" in name for name, _ in address.pairs)
        if kind not in seen:
            seen.add(kind)
            status, page = viewer.page(address)
            assert status == 200, (address, text_of(page))
            assert [
                bad for bad in ("<script", "<img", "\x1b[", "\u202e") if bad in _shown(page)
            ] == []
            waiting += links_in(page)
    return {path for path, _ in seen}


def _shown(page):
    """A form's values are exact, so only there may a control character stand."""
    return "".join(part.partition('"')[2] for part in f'"{page}'.split(' value="'))


def test_hostile_text_stays_text_on_every_page(hostile_viewer):
    assert crawl(hostile_viewer) == PAGES.keys() - {"/picks"}


@pytest.mark.parametrize(("version", "own"), [(1, set()), (2, {"/problem", "/picks"})])
def test_stores_of_earlier_formats(version, own):
    with viewing(ROOT / f"tests/stores/format-{version}") as viewer:
        assert crawl(viewer) >= {"/task", "/model"} | own
        # A pick has no outcome or error of its own, so those filters would do nothing.
        fields = PAGES["/picks"](viewer.snapshot(), Address("/picks")).fields
        assert not {each.name for each in fields} & {"outcome", "error"}


def test_a_store_with_only_suites(tmp_path):
    add_suites(tmp_path)
    with viewing(tmp_path / "store") as viewer:
        assert "Tasks" not in read(viewer, "/")
        problem = read(viewer, "/problem", problem=7)
        assert "assert result == 2" in problem
        assert problem.count("ValueError: </pre><script>") == 2
        assert "no json fence" in problem
        assert "Double it." in problem and "result = 2 * n" in problem
        outcomes = [row["outcome"] for row in only(viewer, "/suite-samples").rows]
        assert outcomes == ["faithful", "unfaithful", "not parsed", "correct", "wrong"]
        assert only(viewer, "/suite-samples", error="ValueError").total == 2


@pytest.mark.parametrize(
    ("filters", "holds"),
    [
        ({"language": "java"}, lambda row: row["language"] == "java"),
        ({"status": "explicit_stub"}, lambda row: row["status"] == "explicit_stub"),
        ({"odc": "checking"}, lambda row: row["def_checking"]),
        ({"cwe": "CWE-78"}, lambda row: "CWE-78" in row["cwes"]),
        (
            {"gate": "not clean_strict", "language": "c"},
            lambda row: row["language"] == "c" and not row["clean_strict"],
        ),
        (
            {"rule": "bare-except"},
            lambda row: "bare-except" in map(rule_of, row.get("defect_findings", ())),
        ),
    ],
)
def test_filters_choose_what_the_results_files_say(viewer, filters, holds):
    models = [name for name in ROWS if name != SEVERAL]  # its unanswered tasks are not in ROWS
    expected = Counter(name for name in models for row in ROWS[name] if holds(row))
    assert expected
    for name in ("careless", "frozen"):
        assert only(viewer, "/samples", model=name, **filters).total == expected[name]
        assert only(viewer, "/tasks", model=name, **filters).total == expected[name]
    rows = only(viewer, "/", **filters).rows
    listed = {row["model"]: row.get("matching", row["samples"]) for row in rows}
    assert {name: listed[name] for name in listed.keys() - {SEVERAL}} == expected


def test_filtered_rates_are_means_over_tasks_like_the_leaderboards(viewer, mixed):
    # Some of its tasks have several samples, and some have one.
    [row] = only(viewer, "/", model=SEVERAL).rows
    with open_store(mixed) as store:
        [rates] = store.sql(
            "FROM rates WHERE model = ? AND language = 'all'", [SEVERAL]
        ).to_pylist()
    for rate in ("clean_strict_at_1", "strict_nontrivial_rate", "defect_free_rate"):
        assert row[rate] == pytest.approx(rates[rate])


def test_kept_columns_filter_every_list(hostile_viewer):
    viewer = hostile_viewer
    kept = {f"column.{SOURCE}": HOSTILE[-20:]}
    rates = {row["model"]: row["clean_strict_at_1"] for row in only(viewer, "/", **kept).rows}
    assert rates == {EARLY: 1, LATE: pytest.approx(1 / 3)}
    assert [only(viewer, path, **kept).total for path in ("/tasks", "/samples")] == [3, 6]
    [rule] = only(viewer, "/rules", q="duplicate", **kept).rows
    assert (rule["rule"], rule["matching"], rule["samples"]) == ("duplicate-key", 2, 6)
    assert [row["step"] for row in only(viewer, "/checkpoints").rows] == [900, 1000]


@pytest.mark.parametrize(
    ("path", "values"),
    [("/", {"odc": "checking"}), ("/model", {"model": SEVERAL, "language": "python"})]
    + [(path, {"language": "c", "status": "nontrivial"}) for path in ("/tasks", "/rules")],
)
def test_a_count_leads_to_that_many_samples_and_the_sql_gives_the_rows(viewer, mixed, path, values):
    followed = 0
    with open_store(mixed) as store:
        for found in lists(viewer, path, **values).values():
            again = store.sql(found.query.shown).to_pylist()
            assert [pytest.approx(_flat(row)) for row in again] == list(map(_flat, found.rows))
            for cell in found.table.rows[0]:
                if cell.text.isdigit() and cell.link.startswith("/samples"):
                    assert only(
                        viewer, "/samples", **dict(address_of(cell.link).pairs)
                    ).total == int(cell.text)
                    followed += 1
    assert followed


def _flat(row):
    return {key: str(value) if isinstance(value, list) else value for key, value in row.items()}


def test_a_rates_count_of_tasks_leads_to_that_many(viewer):
    rows = lists(viewer, "/model", model="careful")["model_rates"].table.rows
    counts = {cell.link: int(cell.text) for *_, cell in rows}
    assert len(set(counts.values())) > 1  # only those in C are compiled
    for link, count in counts.items():
        assert only(viewer, "/tasks", **dict(address_of(link).pairs)).total == count


def test_the_search_covers_a_chosen_models_code(viewer):
    expected = [row["task_id"] for row in ROWS["careless"] if "except:" in (row["code"] or "")]
    found = only(viewer, "/samples", model="careless", q="EXCEPT:").rows
    assert [row["task_id"] for row in found] == sorted(expected) != []


def test_search_sort_and_pages(viewer):
    everything = only(viewer, "/samples")
    pages = [only(viewer, "/samples", sort="-defects_total", page=page) for page in range(1, 7)]
    rows = [row for page in pages for row in page.rows]
    assert len({(row["model"], row["task_id"], row["sample"]) for row in rows}) == everything.total
    assert (counts := [row["defects_total"] for row in rows]) == sorted(counts, reverse=True)
    words = TASKS[0]["docstring"][-40:].upper()
    assert [row["task_id"] for row in only(viewer, "/tasks", q=words).rows] == [TASKS[0]["task_id"]]
    for name in ("q", "model", "task", "rule", "cwe"):
        assert only(viewer, "/samples", **{name: f"%{HOSTILE}\0"}).total == 0


@pytest.mark.parametrize(
    ("path", "values", "message"),
    [
        ("/nowhere", {}, "no page"),
        ("/task", {"task": HOSTILE}, "no task"),
        ("/model", {"model": "carefull"}, "Its models include"),
        ("/rule", {"rule": "none"}, "No sample"),
        ("/problem", {"problem": "1e99"}, "no problem"),
        ("/samples", {"gate": "true; --"}, "`gate` is"),
        ("/samples", {"page": "²"}, "from 1 to 1,000"),
        ("/checkpoints", {"rate": "model"}, "`rate` is"),
    ],
)
def test_a_wrong_address(viewer, path, values, message):
    assert message in read(viewer, path, 404, **values)


def test_a_task_shows_its_texts_and_the_gate_that_each_answer_failed(tmp_path):
    benchmark = make_benchmark(tmp_path / "benchmark", ["python:a", "python:b"], arity=1)
    tasks = benchmark / "tasks.jsonl"
    texts = '"prompt": "Run <it>.", "tests": "assert run(1) == 2, \'odd\'", "stratum"'
    tasks.write_text(tasks.read_text().replace('"stratum"', texts))
    write_rows(benchmark / "baselines/human.jsonl", [{"task_id": "python:a", "code": "the_answer"}])
    reasons = {
        "def run(:": "parse_error: it does not parse (",
        "def walk(a):\n  return a": "target_missing: it defines no function named run",
        "def run():\n  print(1)": "arity_mismatch: the function does not have 1 parameter",
        "def run(a):\n  pass": "explicit_stub",
    }
    rows = [
        {"task_id": "python:a", "sample": number, "raw_text": f"Sure.\n```python\n{code}\n```"}
        for number, code in enumerate(reasons)
    ]
    options = {"benchmark": benchmark, "method": Method(structural_only=True, run_tests=True)}
    quick_sweep(write_rows(tmp_path / "m.jsonl", rows), tmp_path / "store", **options).close()
    with viewing(tmp_path / "store") as viewer:
        page = read(viewer, "/task", task="python:a")
        expected = [
            "Run <it>.",
            "the_answer",
            "Raw replySure.",
            "failed: AssertionError: odd",
            *reasons.values(),
        ]
        assert [text for text in expected if text not in page] == []
        assert "the model gave no answer" in read(viewer, "/task", task="python:b")
    tasks.write_text(tasks.read_text().replace("Run <it>.", "Reworded."))
    arguments = ["show", "python:a", "--store", tmp_path / "store", "--benchmark", benchmark]
    assert "Reworded." in in_process(*arguments).stdout


def test_imported_results_have_findings_and_no_code(uneven):
    with viewing(uneven) as viewer:
        page = read(viewer, "/task", task="python:read-config", model="careless")
        assert "holds no code" in page
        assert "Line 7: bare-except" in page


def test_it_follows_the_store_as_it_changes(tmp_path):
    store, alone = tmp_path / "store", {"benchmark": None, "overwrite": True}
    quick_sweep({"first": CAREFUL}, store, **alone).close()
    with viewing(store) as viewer:
        assert "first" in read(viewer, "/")
        quick_sweep({"first": HURRIED, "second": CAREFUL}, store, **alone).close()
        assert only(viewer, "/samples").total == ask(store, "SELECT count(*) FROM gates")[0][0]
        assert "with open(path) as f" in read(viewer, "/task", task="python:read-config")
        shutil.move(store, tmp_path / "away")
        assert "is not a store" in read(viewer, "/", 503)
        shutil.move(tmp_path / "away", store)
        in_process("store", "remove", "--store", store, "first")
        assert [row["model"] for row in only(viewer, "/").rows] == ["second"]


@pytest.mark.parametrize("language", ["python", "java", "c"])
def test_highlighting_keeps_every_character_and_cuts_what_is_too_long(language):
    lines = ["", "\ufeff\tif x: '''é\f", "/* \0 😀", "public a " * 3000]
    drawn = highlighted(lines, language)
    assert ["".join(text for text, _ in line.pieces) for line in drawn.lines] == lines
    assert not drawn.is_cut
    assert highlighted(["x"] * 5000, language).is_cut
