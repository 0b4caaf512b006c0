"""Builds the section on why tests fail on the reference solution, for `sections`."""

from collections import Counter, defaultdict

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Example, Fold, Row, Section, Table, Term, one_line
from cqbench.store.database import Database
from cqbench.suites.report.groups import GROUPINGS, group_terms, is_overall, rate

_KINDS_SHOWN = 7
_KINDS_IN_A_ROW = 3
_KIND_LENGTH = 40
_EXAMPLES = 3
_LINES = 10  # of a test's setup, and of its check

# One failure a problem; other messages come before a repeated one, and the models take turns.
_FAILURES = """
WITH failures AS (
    SELECT *, error_kind(error) AS kind, hash(model, instance_id, sample, test_idx) AS draw
    FROM faithfulness WHERE NOT ref_pass AND kind IN $kinds
),
spread AS (
    SELECT kind, unnest(arg_min({
        model: model, sample: sample, test_idx: test_idx, error: error, draw: draw,
        setup_code: setup_code, check_code: check_code
    }, (check_code IS NULL, draw))), instance_id
    FROM failures GROUP BY kind, instance_id
),
turns AS (
    SELECT *,
        row_number() OVER (PARTITION BY kind, error ORDER BY draw) AS of_message,
        row_number() OVER (PARTITION BY kind, model ORDER BY draw) AS of_model
    FROM spread
)
SELECT * FROM turns JOIN problems USING (instance_id)
QUALIFY row_number() OVER (
    PARTITION BY kind ORDER BY check_code IS NULL, of_message, of_model, draw
) <= $examples
ORDER BY instance_id
"""
_ASSERTION = Term(
    "AssertionError",
    "The test ran, and expected another result than the reference gives. Most other errors mean "
    "that the test could not run to its end.",
)


def why_tests_fail(database: Database, rates: list[Row], errors: list[Row]) -> Section:
    """From the rows of `suite_rates` and `error_kinds`."""
    kinds = defaultdict(list)
    for row in errors:
        kinds[_group(row)].append(row)
    totals: Counter[str] = Counter()
    for row in filter(is_overall, errors):
        totals[row["kind"]] += row["tests"]
    groups = [_failed(row, kinds[_group(row)]) for row in rates if row["tests"]]
    groups.sort(key=lambda row: (-round(row["share"], 9), -row["failed"]))
    overall = list(filter(is_overall, groups))

    header = ["Share that fails", "Failed", "Tests", "Commonest errors"]
    rows = [[layout.name(row["model"]), *_cells(row)] for row in overall]
    tables = [Table(["Model", *header], rows, terms=group_terms(overall))]
    places = {row["model"]: place for place, row in enumerate(overall)}
    groups.sort(key=lambda row: places[row["model"]])
    for column, label in GROUPINGS.items():
        if own := [row for row in groups if row[column] != "all"]:
            tables.append(
                Table(
                    ["Model", label.capitalize(), *header],
                    [[layout.name(r["model"]), layout.words(r[column]), *_cells(r)] for r in own],
                    f"By {label}, worst first",
                    folded=column != "library",
                    terms=group_terms(own),
                )
            )

    shown = dict(totals.most_common(_KINDS_SHOWN))
    examples = database.rows(_FAILURES, {"kinds": list(shown), "examples": _EXAMPLES})
    rarer = len(totals) - len(shown)
    return Section(
        "Why tests fail",
        "The tests that the reference solution fails, which are therefore wrong. Open a kind of "
        "error, below the tables, for examples.",
        tables,
        [f"error_kinds.csv also has the rarer kinds: {rarer:,} more."] if rarer else [],
        terms=[_ASSERTION] * (_ASSERTION.name in totals),
        folds=[_fold(kind, overall, examples) for kind in shown],
    )


def _group(row: Row) -> tuple[str, ...]:
    return row["model"], *(row[column] for column in GROUPINGS)


def _failed(row: Row, kinds: list[Row]) -> Row:
    passed, low, high = (row[f"assertion_pass_rate{end}"] for end in ("", "_lo", "_hi"))
    return row | {
        "kinds": {each["kind"]: each["tests"] for each in kinds},
        "failed": sum(each["tests"] for each in kinds),
        "share": 1 - passed,
        "share_lo": None if high is None else 1 - high,
        "share_hi": None if low is None else 1 - low,
    }


def _cells(row: Row) -> list[Cell]:
    commonest = list(row["kinds"].items())[:_KINDS_IN_A_ROW]  # the view sorts them
    listed = (f"{layout.clipped(kind, _KIND_LENGTH)} ({tests:,})" for kind, tests in commonest)
    counts = map(layout.count, (row["failed"], row["tests"]))
    return [rate(row, "share", drawn=True), *counts, layout.words(", ".join(listed))]


def _fold(kind: str, models: list[Row], examples: list[Row]) -> Fold:
    own = [(row, tests) for row in models if (tests := row["kinds"].get(kind))]
    shares = (
        f"{one_line(row['model'])}: {tests:,}, or {layout.percent(tests / row['tests'])}% of its "
        "tests."
        for row, tests in own
    )
    return Fold(
        layout.clipped(kind, _KIND_LENGTH),
        counted(sum(tests for _, tests in own), "test"),
        " ".join(shares),
        [_example(row) for row in examples if row["kind"] == kind],
    )


def _example(row: Row) -> Example:
    """The check is marked. Imported verdicts have no code."""
    setup, check = (_first_lines(row[part]) for part in ("setup_code", "check_code"))
    return Example(
        one_line(row["model"]),
        f"problem {row['instance_id']} ({one_line(row['library'])}) · sample {row['sample']} · "
        f"test {row['test_idx']}",
        layout.message(row["error"] or "No error was recorded."),
        layout.code_lines([*setup, *check]),
        range(len(setup) + 1, len(setup) + len(check) + 1),
    )


def _first_lines(code: str | None) -> list[str]:
    lines = (code or "").strip().splitlines()
    return lines if len(lines) <= _LINES else [*lines[: _LINES - 1], "…"]
