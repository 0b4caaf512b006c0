"""Each example question, against an answer worked out in Python from the results files."""

import json
from collections import Counter, defaultdict
from contextlib import chdir
from itertools import combinations
from statistics import mean

import duckdb
import pytest
from pytest import approx

from tests.mixed_store import ROWS, SCORED, SEVERAL, TASKS, mixed_store
from tests.scoring.test_custom_rules import rules_file
from tests.support import ROOT, defect_rules, evaluate, in_process, make_benchmark, write_rows

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "queries/examples"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return mixed_store(tmp_path_factory.getbasetemp())


@pytest.fixture
def ask(store):
    """The rows of an example, which the command and stock DuckDB must agree on."""

    def run(name, **variables):
        flags = [f"--set={key}={value}" for key, value in variables.items()]
        printed = in_process(
            "sql", "--store", store, "--file", name, "--format=json", *flags
        ).stdout
        with chdir(store), duckdb.connect() as stock:
            stock.execute((store / "views.sql").read_text())
            for key, value in variables.items():
                stock.execute(f'SET VARIABLE "{key}" = ?', [value])
            rows = stock.sql((EXAMPLES / f"{name}.sql").read_text()).to_arrow_table().to_pylist()
        assert rows
        assert json.loads(printed) == [{key: near(row[key]) for key in row} for row in rows]
        return rows

    return run


def near(value):
    return approx(value) if isinstance(value, float) else value


def by_task(rows):
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["task_id"]].append(row)
    return grouped


def rate(rows, passes=lambda row: row["clean_strict"]):
    return mean(mean(map(float, map(passes, samples))) for samples in by_task(rows).values())


def rules(*rows):
    return {
        rule
        for row in rows
        for rule in defect_rules(row) + [f["check_id"] for f in row["vulnerability_findings"]]
    }


def rate_without(rule, rows):
    return rate(rows, lambda row: row["strict_nontrivial"] and rules(row) <= {rule})


def solvers(task_id):
    return [
        model
        for model, rows in ROWS.items()
        if any(row["clean_strict"] for row in by_task(rows)[task_id])
    ]


def test_every_example_is_tested_and_documented():
    page = (ROOT / "docs/guides/questions.md").read_text()
    for file in EXAMPLES.iterdir():
        assert file.read_text().startswith("-- One row per ")
        assert f"test_{file.stem}" in globals()
        assert f"`{file.stem}`" in page


def test_costliest_rules(ask):
    answer = ask("costliest_rules")
    assert {row["model"] for row in answer} == set(SCORED)
    for model, rows in SCORED.items():
        losses = {rule: rate_without(rule, rows) - rate(rows) for rule in rules(*rows)}
        own = {row["rule"]: row["clean_rate_lost"] for row in answer if row["model"] == model}
        assert own == approx({rule: losses[rule] for rule in own})
        assert list(own.values()) == approx(sorted(losses.values(), reverse=True)[:10])
    assert ask("costliest_rules", model=SEVERAL) == [r for r in answer if r["model"] == SEVERAL]


def test_a_rule_costs_nothing_where_another_reports_the_same(tmp_path):
    code = "def run(a):\n    b = sorted(a)\n    b.reverse()\n    return risky({})\n"
    answers = [{"task_id": f"python:{name}", "code": code.format(name)} for name in ("a", "b")]
    benchmark = make_benchmark(tmp_path / "benchmark", [row["task_id"] for row in answers])
    rules = rules_file(tmp_path, {"pattern": "risky(...)"}, {"pattern": "risky(a)"})
    predictions = write_rows(tmp_path / "scored.jsonl", answers)
    (benchmark / "results").mkdir()
    results = evaluate(benchmark, predictions, benchmark / "results/read.jsonl", "--rules", rules)
    for row in results:
        del row["vulnerability_findings"][0]["shared"]
    write_rows(benchmark / "results/unknown.jsonl", results)
    store = ["--store", tmp_path / "store"]
    in_process("sweep", predictions, "--benchmark", benchmark, "--rules", rules, *store)
    for name, column in {"without_rule": "gain", "costliest_rules": "clean_rate_lost"}.items():
        rows = json.loads(in_process("sql", *store, "--file", name, "--format=json").stdout)
        gains = {row["model"]: row[column] for row in rows}
        assert gains == {"scored": 0.5, "read": 0.5, "unknown": None}


def test_unsolved_tasks(ask):
    task_ids = sorted(task["task_id"] for task in TASKS)
    for variables, models in (({}, 6), ({"except": "lucky"}, 5)):
        answer = ask("unsolved_tasks", **variables)
        assert [(row["task_id"], row["models"]) for row in answer] == [
            (task_id, models)
            for task_id in task_ids
            if set(solvers(task_id)) <= set(variables.values())
        ]


@pytest.mark.parametrize("variables", [{}, {"before": "careful", "after": SEVERAL}])
def test_regressions(ask, variables):
    before, after = (by_task(ROWS[name]) for name in variables.values() or ("hurried", "lucky"))
    answer = ask("regressions", **variables)
    assert {row["task_id"]: row["new_rules"] for row in answer} == {
        task_id: sorted(rules(*after[task_id]) - rules(*before[task_id]))
        for task_id in before
        if rate(after[task_id]) < rate(before[task_id])
    }


def test_rates_by_stratum(ask):
    assert {
        (row["model"], row["stratum"]): row["clean_strict_at_1"] for row in ask("rates_by_stratum")
    } == approx(
        {
            (model, stratum): rate([row for row in rows if row["stratum"] == stratum])
            for model, rows in ROWS.items()
            for stratum in {task["stratum"] for task in TASKS}
        }
    )


def test_without_rule(ask):
    counts = Counter(rule for rows in SCORED.values() for row in rows for rule in defect_rules(row))
    most_frequent = min(counts, key=lambda rule: (-counts[rule], rule))
    alone = next(rules(row) for row in ROWS["hurried"] if len(rules(row)) == 1).pop()
    for variables, rule in (({}, most_frequent), ({"rule": alone}, alone)):
        answer = ask("without_rule", **variables)
        assert {row["rule"] for row in answer} == {rule}
        assert {row["model"]: row["without_rule"] for row in answer} == approx(
            {model: rate_without(rule, rows) for model, rows in SCORED.items()} | {"frozen": None}
        )
    assert any(row["gain"] for row in answer)


def test_why_not_clean(ask):
    def outcome(row):
        if not row["strict_nontrivial"]:
            return row["status"] if row["submitted"] else "not submitted"
        outcomes = ["clean", "defects only", "vulnerabilities only", "defects and vulnerabilities"]
        return outcomes[bool(row["defects_total"]) + 2 * bool(row["vulns_total"])]

    assert {(row["model"], row["outcome"]): row["samples"] for row in ask("why_not_clean")} == (
        Counter((model, outcome(row)) for model, rows in ROWS.items() for row in rows)
    )


def test_sole_solvers(ask):
    answer = {row["task_id"]: [row["model"]] for row in ask("sole_solvers")}
    solved = {task["task_id"]: solvers(task["task_id"]) for task in TASKS}
    assert answer == {task_id: models for task_id, models in solved.items() if len(models) == 1}


def test_high_severity_lines(ask):
    assert sorted(
        (row["model"], row["task_id"], row["code"]) for row in ask("high_severity_lines")
    ) == sorted(
        (model, row["task_id"], row["code"].splitlines()[found["submitted_line"] - 1].strip())
        for model, rows in SCORED.items()
        for row in rows
        for found in row["vulnerability_findings"]
        if found["extra"]["severity"] == "ERROR"
    )


def test_defect_density(ask):
    def density(model, language):
        rows = [r for r in ROWS[model] if r["language"] == language and r["strict_nontrivial"]]
        lines = sum(row["complexity"].get("nloc_sum", 0) for row in rows)
        return 100 * sum(row["defects_total"] for row in rows) / lines if lines else None

    assert {
        (row["model"], row["language"]): row["defects_per_100_lines"]
        for row in ask("defect_density")
    } == approx({(m, each): density(m, each) for m in ROWS for each in ("c", "java", "python")})


def test_defect_density_leaves_out_partial_analyses():
    gates = """
    CREATE VIEW gates AS
    SELECT 'm' AS model, 'c' AS language, true AS strict_nontrivial,
        {'nloc_sum': 10} AS complexity, *
    FROM (VALUES ('ok', 1), ('partial', 0)) AS rows(static_analysis_status, defects_total);
    """
    with duckdb.connect() as database:
        rows = database.sql(gates + (EXAMPLES / "defect_density.sql").read_text()).fetchall()
    assert rows == [("m", "c", 1, 10, 1, 10)]


def test_identical_answers(ask):
    answers = {
        model: {(row["task_id"], row["code"]) for row in rows if row["strict_nontrivial"]}
        for model, rows in SCORED.items()
    }
    assert {(row["model"], row["other"]): row["tasks"] for row in ask("identical_answers")} == {
        (one, other): len(same)
        for one, other in combinations(sorted(answers), 2)
        if (same := answers[one] & answers[other])
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--file=regressions", "--set=before"], "is not NAME=VALUE"),
        (["--file=regressions", "--set=model=careful"], "It reads after, before."),
        (["--file=regressions", "--set=before=carefull"], "must be among the models"),
        (["--file=regression"], "Examples: costliest_rules"),
    ],
)
def test_a_mistyped_question_is_not_answered(store, flags, message):
    assert message in in_process("sql", "--store", store, *flags, status=2).stderr
