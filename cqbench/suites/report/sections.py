"""Assembles the report on a store's test suites and solutions, for `cqbench report`."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from cqbench.core.terminal import counted
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Table, Term
from cqbench.reporting.report import Report
from cqbench.reporting.tables import csv_text
from cqbench.store.store import Store
from cqbench.suites.manifest import SuiteRun, SuitesSection
from cqbench.suites.report.console import by_coverage
from cqbench.suites.report.errors import why_tests_fail
from cqbench.suites.report.groups import GROUPINGS, group_terms, is_overall, rate

_SCOPE = (
    "Each figure has its 95% interval. Problems are resampled with all their samples, so "
    "the interval says how much the figure depends on which problems were asked."
)

_RATES = {
    "phi_parsed": "Phi of parsed suites",
    "phi_all": "Phi of all suites",
    "assertion_pass_rate": "Per-assertion pass",
    "parse_rate": "Parsed",
}
_PICKS = {
    "by_agreement": "By agreement",
    "at_random": "At random",
    "best_possible": "Best possible",
    "gain": "Gain over random",
}
_FAITHFULNESS_TERMS = (
    Term("Parsed", "The share of the model's replies that hold a suite in the form asked for."),
    Term("Per-assertion pass", "The share of all its tests that are right."),
)
_AGREEMENT_TERMS = (
    Term("At random", "How often any one of the solutions is correct."),
    Term("Best possible", "How often at least one of them is."),
)
_SHOWN_TOOLS = ("python", "numpy", "pandas", "scipy", "scikit-learn", "matplotlib", "pytorch")


def store_report(store: Store) -> Report | None:
    """None if the store holds no result of `cqbench suites`."""
    if not (suites := store.manifest.section(SuitesSection).suites):
        return None
    builders = {"suite_rates": _faithfulness, "pass_at_k": _correctness, "agreement": _agreement}
    with store.connect() as database:
        database.override(suite_estimates=database.query("FROM suite_estimates"))
        views = {view: database.query(f"FROM {view}") for view in [*builders, "error_kinds"]}
        rows = {view: table.to_pylist() for view, table in views.items()}
        sections = [build(rows[view]) for view, build in builders.items() if rows[view]]
        if rows["error_kinds"]:
            sections.insert(1, why_tests_fail(database, rows["suite_rates"], rows["error_kinds"]))
    models = {name for run in suites.runs for name in (run.model, run.suite_model) if name}
    return Report(
        brand="Test suites",
        heading=f"{counted(len(models), 'model')}, {counted(suites.problems, 'problem')}",
        scope=_SCOPE,
        files={f"{view}.csv": csv_text(t.column_names, t.to_pylist()) for view, t in views.items()},
        sections=[*sections, _methods(suites.runs)],
    )


def _faithfulness(rows: list[Row]) -> Section:
    def cells(row: Row) -> list[Cell]:
        counts = (layout.count(row[column]) for column in ("problems", "suites", "tests"))
        return [*_rates(row, _RATES), *counts]

    return Section(
        "Faithfulness",
        "A test is right if the reference solution passes it, and a suite is faithful if all its "
        "tests are right. Phi is the share of faithful suites.",
        _tables(rows, ["Model"], [*_RATES.values(), "Problems", "Suites", "Tests"], cells),
        terms=list(_FAITHFULNESS_TERMS),
    )


def _correctness(rows: list[Row]) -> Section:
    ks = sorted({row["k"] for row in rows} - {2, 3, 4})

    def cells(row: Row) -> list[Cell]:
        own, few = row["by"], layout.missing("too few samples")
        chances = (rate(own[k], "pass_at_k", drawn=k == 1) if k in own else few for k in ks)
        return [*chances, layout.count(row["problems"]), layout.count(row["answered"])]

    return Section(
        "Correctness",
        "pass@k is the chance that one of k solutions passes the problem's own tests. A problem "
        "that a model did not answer counts as failed.",
        _tables(
            _spread(rows, "k"),
            ["Model"],
            [*(f"pass@{k}" for k in ks), "Problems", "Answered"],
            cells,
        ),
    )


def _agreement(rows: list[Row]) -> Section:
    def cells(row: Row) -> list[Cell]:
        return [*_rates(row, _PICKS), layout.count(row["problems"])]

    return Section(
        "Picking a solution by agreement",
        "How often the picked solution is correct. Solutions that pass the same tests form a "
        "group, and the group with the most solutions and passes wins.",
        _tables(rows, ["Solutions", "Suites"], [*_PICKS.values(), "Problems"], cells),
        terms=list(_AGREEMENT_TERMS),
    )


def _methods(runs: Sequence[SuiteRun]) -> Section:
    def cells(run: SuiteRun) -> list[Cell]:
        models = " against ".join(filter(None, [run.model, run.suite_model]))
        tools = ", ".join(f"{name} {run.tools[name]}" for name in _SHOWN_TOOLS if name in run.tools)
        facts = run.job, run.options, tools if run.origin == "scored" else "imported verdicts"
        return [layout.name(models), *map(layout.words, facts)]

    return Section(
        "How each was judged",
        "The store's manifest has every version, and the digests of the inputs.",
        [Table(["Model", "Job", "Options", "Libraries"], list(map(cells, runs)), style="small")],
    )


def _tables(
    rows: list[Row], models: list[str], header: list[str], cells: Callable[[Row], list[Cell]]
) -> list[Table]:
    """For all problems, and folded for each grouping."""

    def table(own: list[Row], caption: str, grouping: str | None = None) -> Table:
        groups = [grouping] if grouping else []
        body = [
            [
                *(layout.name(row[key]) for key in ("model", "suite_model") if key in row),
                *(layout.words(row[key]) for key in groups),
                *cells(row),
            ]
            for row in own
        ]
        headings = [*models, *(GROUPINGS[key].capitalize() for key in groups), *header]
        return Table(headings, body, caption, folded=bool(grouping), terms=group_terms(own))

    overall = by_coverage(list(filter(is_overall, rows)))
    return [
        *(table(own, caption) for caption, own in overall.items()),
        *(
            table(own, f"By {label}", column)
            for column, label in GROUPINGS.items()
            if (own := [row for row in rows if row[column] != "all"])
        ),
    ]


def _spread(rows: list[Row], key: str) -> list[Row]:
    """One row for each model and group, with its former rows under `by`."""
    groups: dict[tuple[str, ...], dict[object, Row]] = defaultdict(dict)
    for row in rows:
        groups[row["model"], *(row[column] for column in GROUPINGS)][row[key]] = row
    return [next(iter(own.values())) | {"by": own} for own in groups.values()]


def _rates(row: Row, labels: Mapping[str, str]) -> list[Cell]:
    return [rate(row, column, drawn=not place) for place, column in enumerate(labels)]
