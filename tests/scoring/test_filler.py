"""Filler loses its rank, and real code never does."""

import csv
import gzip
import json
import textwrap

import pyarrow as pa
import pytest

from cqbench import open_store, sweep
from cqbench.core.locations import Location
from cqbench.scoring.tables import MODELS
from cqbench.store.store import connect
from tests.needs import reference
from tests.scoring.fillers import STRATEGIES, filler
from tests.support import (
    CAREFUL,
    STARTER,
    STRUCTURAL,
    benchmark_flags,
    in_process,
    read_rows,
    write_rows,
)

pytestmark = pytest.mark.slow

TASKS = read_rows(STARTER / "tasks.jsonl")
REAL = {row["task_id"]: row["code"] for row in read_rows(CAREFUL)}
# Twenty tasks a language are too few to see these repeat.
NEED_MORE_TASKS = ("20 templates", "40 templates")
# The worst case: the analyzers find nothing.
_ALL_CLEAN = """
SELECT * REPLACE (0 AS defects_total, 0 AS vulns_total, 'ok' AS static_analysis_status)
FROM verdicts
"""


def all_clean(folder, benchmark, answers):
    """The views over {model: [(task id, code)]}, as if no sample had a finding."""
    rows = [
        {"model": model, "task_id": task_id, "code": code}
        for model, own in answers.items()
        for task_id, code in own
    ]
    file = write_rows(folder / "answers.jsonl", rows)
    with sweep(file, benchmark=benchmark, store=folder / "store", method=STRUCTURAL) as store:
        verdicts, tasks = store.sql(_ALL_CLEAN), store.table("tasks")
        models = [{"model": model, "ranked": True} for model in store.models]
    listing = pa.Table.from_pylist(models, MODELS)
    return connect(Location.of("/"), {}, verdicts=verdicts, tasks=tasks, models=listing)


def benchmark_of(folder, solutions):
    """Python tasks from {task id: (name, reference solution)}, with the references' own sizes."""
    common = {"language": "python", "stratum": "s", "benchmark_version": "v"}
    tasks = [
        {"task_id": task_id, "signature": {"name": name, "arity": None}, **common}
        for task_id, (name, _) in solutions.items()
    ]
    write_rows(folder / "tasks.jsonl", tasks)

    def write_references(sizes):
        rows = [{"task_id": each, "human_metrics": sizes(each)} for each in solutions]
        write_rows(folder / "references.jsonl", rows)

    write_references(lambda _: {"token_count": 1, "ast_node_count": 1})
    codes = [(task_id, code) for task_id, (_, code) in solutions.items()]
    measured = all_clean(folder / "sizes", folder, {"reference": codes})
    sizes = measured.rows("SELECT task_id, token_count, ast_node_count FROM gates")
    write_references({row.pop("task_id"): row for row in sizes}.get)
    return tasks


def answers_by(strategy, tasks=TASKS):
    return [(task["task_id"], filler(strategy, task)) for task in tasks]


def caught(database):
    return {row["model"] for row in database.rows("FROM filler")}


def narrowest_margin(database):
    return database.rows("SELECT min(stock_limit - stock_share) AS it FROM shape_reuse")[0]["it"]


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    def partly(is_filler):
        return [
            (
                task["task_id"],
                filler("nine kinds", task) if is_filler(n, task) else REAL[task["task_id"]],
            )
            for n, task in enumerate(TASKS)
        ]

    answers = {name: answers_by(name) for name in STRATEGIES if name not in NEED_MORE_TASKS}
    lazy = answers["one template"]
    answers |= {
        "a third real": partly(lambda n, _: n % 3),
        "only in Java": partly(lambda _, task: task["language"] == "java"),
        "one sample in four real": [*REAL.items(), *answers_by("any order") * 3],
        "one answer many times": [*REAL.items()] * 20,
        "half, and nothing else": [(each, code * (n % 2)) for n, (each, code) in enumerate(lazy)],
        # Each real answer is one of its task's five samples, and adds little to the score.
        "half, and rare real answers": [
            sample
            for n, (each, code) in enumerate(lazy)
            for sample in ([(each, code)] if n % 2 else [(each, REAL[each]), *[(each, "")] * 4])
        ],
    }
    return all_clean(tmp_path_factory.mktemp("starter"), STARTER, answers)


@pytest.mark.parametrize(
    "strategy",
    [
        *(name for name in STRATEGIES if name not in NEED_MORE_TASKS),
        *("a third real", "only in Java", "one sample in four real"),
        *("half, and nothing else", "half, and rare real answers"),
    ],
)
def test_filler_has_no_rank_in_any_language(starter, strategy):
    rows = starter.rows("FROM leaderboard WHERE model = ?", [strategy])
    assert [(row["rank"], row["not_ranked"][:7]) for row in rows] == [(None, "filler:")] * 4
    assert ("in java" in rows[0]["not_ranked"]) == (strategy == "only in Java")


def test_the_starters_authors_are_ranked(starter):
    ranked = {row["model"] for row in starter.rows("FROM leaderboard WHERE rank > 0")}
    assert ranked == {"reference", "careful", "hurried", "careless", "one answer many times"}
    reuse = "SELECT * EXCLUDE model FROM shape_reuse WHERE model = ? ORDER BY language"
    assert starter.rows(reuse, ["one answer many times"]) == starter.rows(reuse, ["careful"])


def test_answers_that_pass_their_tests_are_no_filler(starter):
    verdicts = starter.query("SELECT * REPLACE (true AS passed) FROM verdicts")
    with connect(Location.of("/"), {}, verdicts=verdicts) as database:
        assert caught(database) == set()


def alike(count, body, name="f{}"):
    return {
        f"t{n}": (name.format(n), f"def {name.format(n)}(a, b):\n{body(n)}") for n in range(count)
    }


def steps(count):
    return "    a = a * 3 + b - 1\n" * count + "    return a\n"


@pytest.mark.parametrize(
    "solutions",
    [
        pytest.param(alike(11, lambda _: steps(4)), id="few tasks"),
        pytest.param(alike(40, lambda n: f"    return a * {n} + b\n"), id="one-line tasks"),
        pytest.param(alike(40, lambda _: steps(4), "same"), id="variants of one task"),
        pytest.param(alike(16, lambda n: steps(3 + n)), id="sizes follow the references"),
    ],
)
def test_an_honest_benchmark_of_like_tasks(tmp_path, solutions):
    benchmark_of(tmp_path, solutions)
    codes = [(task_id, code) for task_id, (_, code) in solutions.items()]
    rows = all_clean(tmp_path, tmp_path, {"m": codes}).rows("FROM leaderboard")
    assert [(row["rank"], row["clean_strict_at_1"]) for row in rows] == [(1, 1)] * 2


def test_many_templates_show_on_more_tasks(tmp_path):
    tasks = benchmark_of(tmp_path, alike(160, lambda n: steps(4 + n % 9)))
    answers = {name: answers_by(name, tasks) for name in NEED_MORE_TASKS}
    assert caught(all_clean(tmp_path, tmp_path, answers)) == set(NEED_MORE_TASKS)


def answers_in(file):
    return [(row["task_id"], row["code"]) for row in read_rows(file)]


def unzipped(name):
    with gzip.open(reference(name)) as lines:
        return list(map(json.loads, lines))


def test_the_official_authors_are_under_the_limit(tmp_path):
    root = reference("cqbench-v1/audit").parent
    predictions = answers_in(root / "experiments/claude-opus-4-8/predictions.jsonl")
    database = all_clean(tmp_path / "600", root / "benchmark", {"m": predictions})
    assert narrowest_margin(database) > 0.25
    authors = {file.stem: answers_in(file) for file in (root / "audit/baselines").iterdir()}
    database = all_clean(tmp_path / "audit", root / "audit", authors)
    assert narrowest_margin(database) > 0.1
    assert caught(database) == set()


def test_filler_under_the_limit_buys_no_place(tmp_path):
    root = reference("cqbench-v1/audit").parent
    real = answers_in(root / "experiments/claude-opus-4-8/predictions.jsonl")
    tasks = {task["task_id"]: task for task in read_rows(root / "benchmark/tasks.jsonl")}

    def answers(real_in_20, filler_in_20):
        return [
            (each, code if n % 20 < real_in_20 else filler("one template", tasks[each]))
            for n, (each, code) in enumerate(real)
            if n % 20 < real_in_20 + filler_in_20
        ]

    models = {"better": answers(6, 0), "worse": answers(5, 0), "padded": answers(5, 3)}
    database = all_clean(tmp_path, root / "benchmark", models)
    assert (
        database.rows("FROM shape_reuse WHERE model = 'padded' AND stock_share > stock_limit") == []
    )
    board = "SELECT model, not_ranked FROM leaderboard WHERE language = 'all' AND model IN ?"
    assert [tuple(row.values()) for row in database.rows(board, [list(models)])] == [
        ("better", None),
        ("worse", None),
        ("padded", "filler: its lead over better is made of a few shapes"),
    ]


def test_human_eval_and_ds1000_are_far_from_the_limit(tmp_path):
    def as_function(code):
        body = code.partition("</code>")[0].removeprefix("```python").partition("```")[0]
        return (
            f"def run(data):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n    return result"
        )

    human_eval = {
        row["task_id"]: (row["entry_point"], row["prompt"] + row["canonical_solution"])
        for row in unzipped("human-eval/HumanEval.jsonl.gz")
    }
    ds1000 = {
        str(n): ("run", as_function(row["reference_code"]))
        for n, row in enumerate(unzipped("ds1000/ds1000.jsonl.gz"))
    }
    benchmark_of(tmp_path, human_eval | ds1000)
    answers = {
        name: [(task_id, code) for task_id, (_, code) in solutions.items()]
        for name, solutions in (("HumanEval", human_eval), ("DS-1000", ds1000))
    }
    for file in reference("ds1000/answers").iterdir():
        codes = ("".join(row["code"]) for row in read_rows(file))
        answers[file.stem] = [(str(n), as_function(code)) for n, code in enumerate(codes)]
    database = all_clean(tmp_path, tmp_path, answers)
    assert len(database.rows("FROM shape_reuse WHERE language = 'all' AND tasks > 100")) == 5
    assert narrowest_margin(database) > 0.3


def test_every_leaderboard_gives_the_reason(tmp_path):
    """With the real analyzers, through a results file into a store, a report and a comparison."""
    reason = "filler: 100% of its clean answers in python share a few shapes"
    benchmark, results = tmp_path / "benchmark", tmp_path / "benchmark/results/lazy.jsonl"
    tasks = TASKS[:20]
    write_rows(benchmark / "tasks.jsonl", tasks)
    write_rows(benchmark / "references.jsonl", read_rows(STARTER / "references.jsonl")[:20])
    honest = write_rows(
        tmp_path / "careful.jsonl", read_rows(STARTER / "results/careful.jsonl")[:20]
    )
    rows = [{"task_id": each, "code": code} for each, code in answers_by("one template", tasks)]
    predictions = write_rows(tmp_path / "lazy.jsonl", rows)
    rules = ["--rules", STARTER / "rules/semgrep.yaml", "--mappings", STARTER.parent / "mappings"]
    evaluate = ["evaluate", *benchmark_flags(benchmark), "--predictions", predictions, *rules]
    results.parent.mkdir()
    assert reason in in_process(*evaluate, "--output", results).stdout

    store = ["--store", tmp_path / "store"]
    printed = in_process("sweep", f"mine={predictions}", "--benchmark", benchmark, *store, *rules)
    assert printed.stdout.partition("Not ranked")[2].count(reason) == 2
    with open_store(tmp_path / "store") as opened:
        assert opened.table("leaderboard")["not_ranked"].to_pylist() == [reason] * 4
        assert set(opened.table("comparisons")["baseline_filler"].to_pylist()) == {reason}

    in_process("report", "--results", results, "--output-dir", tmp_path / "report")
    for name in ("report.html", "report.md", "leaderboard.csv"):
        assert reason in (tmp_path / "report" / name).read_text()

    files = ["--submission", honest, "--baseline", results, "--output", tmp_path / "c.csv"]
    assert f"Baseline lazy is {reason}" in in_process("compare", *files).stdout
    with (tmp_path / "c.csv").open() as file:
        marks = {(row["submission_filler"], row["baseline_filler"]) for row in csv.DictReader(file)}
    assert marks == {("", reason)}

    published = tmp_path / "published.jsonl"
    said = in_process(*evaluate, "--output", published, "--protocol", "published").stdout
    assert "filler" not in said
    assert set(read_rows(results)[0]) - set(read_rows(published)[0]) == {
        *("shape", "compiles", "passed", "test_outcome", "test_error", "clean_and_correct")
    }
