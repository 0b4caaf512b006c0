"""The study's section on structure, for `assembly`."""

from dataclasses import replace

from cqbench.languages.registry import LANGUAGES
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Span, Table, Term, one_line
from cqbench.study.report import figures
from cqbench.study.report.contents import Contents
from cqbench.study.report.exhibits import (
    EMPTY,
    METRIC_LABELS,
    SIGNIFICANCE,
    Exhibit,
    by_author,
    effect,
    is_significant,
    number,
    percentage,
    q_value,
    whole,
)
from cqbench.study.report.paper_files import TABLE_4
from cqbench.study.resampling import MIN_TASKS

_STATISTICS = {
    "mean": "Mean",
    "minimum": "Minimum",
    "median": "Median",
    "p90": "P90",
    "maximum": "Maximum",
    "std": "SD",
}
_AUTHORS_IN_ALL_PAIRS = 8  # with more, the page has only the pairs with the first
_MARKED = f"Bold and starred: Benjamini-Hochberg q < {SIGNIFICANCE}"
_TERMS = [
    Term(
        "NLOC, CCN, PC, MND, V, D, MI",
        "Lines, cyclomatic complexity, parameters, deepest nesting, Halstead volume and "
        "difficulty, and maintainability index.",
    ),
    Term(
        "Cliff's delta",
        "The chance that the author's function is the larger of two drawn at random, less the "
        "chance that it is the smaller.",
    ),
    Term(
        "Dominance", "Of the tasks on which the two differ, the share where the author's is larger."
    ),
    Term("q", "A p-value after Benjamini-Hochberg's correction within one language and test."),
]


def structure(contents: Contents) -> Section:
    tables: list[Table] = [_table_4(contents)]
    for language in contents.scope.languages:
        measured = [
            row["model"] for row in contents.rows("structure_summary", language, metric="nloc")
        ]
        if len(measured) > 1:
            tables += [_deltas(contents, language, measured), _tests(contents, language, measured)]
        tables.append(_summary(contents, language))
    return Section(
        "Structure (RQ1)",
        "How large and how complex is each author's code? The figure and the first table are the "
        "paper's, over all functions of strict-nontrivial samples. The tests take only the "
        "function that the task asks for, so that helpers do not make an author look small.",
        tables,
        _notes(contents),
        figures.structure_means(contents),
        _TERMS,
    )


def _table_4(contents: Contents) -> Exhibit:
    def cells(language: str, model: str) -> list[Cell]:
        rows = [contents.row("paper_structure", language, model, metric) for metric in TABLE_4]
        return [whole(rows[0]["samples"]), *map(mean, rows)]

    def mean(row: Row) -> Cell:
        return Cell(f"{row['mean']:,.2f}", f"±{row['std']:,.2f}") if row["samples"] else EMPTY

    return Exhibit(
        ["Language", "Author", "N", *TABLE_4.values()],
        by_author(contents.groups, cells),
        "Mean ± standard deviation over strict-nontrivial samples",
        stem="table4_structural",
        legend=f"Each sample counts as the mean over its functions. {_TERMS[0].name}: "
        f"{_TERMS[0].meaning}",
    )


def _deltas(contents: Contents, language: str, measured: list[str]) -> Exhibit:
    baseline, *others = measured

    def heading(model: str) -> str:
        tasks = contents.row("structure_summary", language, model, "nloc")["n"]
        return f"{one_line(model)} (n={tasks:,})"

    def cells(metric: str) -> list[Cell]:
        rows = (contents.row("structure_tests", language, m, baseline, metric) for m in others)
        return [replace(_delta(row), span=_span(row)) for row in rows]

    return Exhibit(
        ["Target function", *map(heading, others)],
        [[layout.words(label), *cells(metric)] for metric, label in METRIC_LABELS.items()],
        f"{LANGUAGES[language].label}: Cliff's delta against {heading(baseline)}, with its 95% "
        "interval",
        "ratios",
        stem=f"{language}_structure_deltas",
        legend=f"Positive where the author's is larger; n counts tasks. {_MARKED} (Mann-Whitney).",
    )


def _delta(row: Row) -> Cell:
    marked = is_significant(row["mann_whitney_q"])
    return effect(row["delta"], row["ci_lo"], row["ci_hi"], marked=marked)


def _span(row: Row) -> Span | None:
    """A dot without an interval would look the most certain of all."""
    if row["ci_lo"] is None:
        return None
    low, point, high = ((row[column] + 1) / 2 for column in ("ci_lo", "delta", "ci_hi"))
    return Span(low, point, high, 0.5, ("-1", "0", "+1"))


def _tests(contents: Contents, language: str, measured: list[str]) -> Exhibit:
    baselines = measured if len(measured) <= _AUTHORS_IN_ALL_PAIRS else measured[:1]
    rows = [
        [
            layout.words(label),
            layout.words(f"{row['model']} vs {row['baseline']}"),
            _delta(row),
            q_value(row["mann_whitney_q"]),
            number(row["welch_t"], "+.2f"),
            q_value(row["welch_q"]),
            whole(row["pairs"]),
            percentage(row["dominance"]),
            q_value(row["wilcoxon_q"]),
        ]
        for metric, label in METRIC_LABELS.items()
        for baseline in baselines
        for row in contents.rows("structure_tests", language, metric=metric, baseline=baseline)
    ]
    header = ["Delta", "Mann-Whitney q", "Welch t", "Welch q", "Tasks of both", "Dominance"]
    pairs = "every pair" if baselines == measured else f"each author against {measured[0]}"
    return Exhibit(
        ["Metric", "Authors", *header, "Wilcoxon q"],
        rows,
        f"{LANGUAGES[language].label}: all tests, for {one_line(pairs)}",
        "small",
        folded=True,
        stem=f"{language}_structure_tests",
        legend=f"On the target function; positive where the first author's is larger. {_MARKED}.",
    )


def _summary(contents: Contents, language: str) -> Exhibit:
    def cells(row: Row) -> list[Cell]:
        return [whole(row["n"]), *(number(row[column]) for column in _STATISTICS)]

    return Exhibit(
        ["Metric", "Author", "Tasks", *_STATISTICS.values()],
        [
            [layout.words(label), layout.name(row["model"]), *cells(row)]
            for metric, label in METRIC_LABELS.items()
            for row in contents.rows("structure_summary", language, metric=metric)
        ],
        f"{LANGUAGES[language].label}: the twelve metrics of the target function",
        "small",
        folded=True,
        stem=f"{language}_structure_summary",
        legend="Over tasks. P90 is the 90th percentile, and SD the sample standard deviation.",
    )


def _notes(contents: Contents) -> list[str]:
    coverage = contents.rows("study_coverage")
    notes = [
        f"A delta is bold where Mann-Whitney's q is under {SIGNIFICANCE}. That test takes the "
        "authors as independent, while the interval and Wilcoxon's test pair them by task, and so "
        f"can show a difference that it misses. An interval needs {MIN_TASKS} tasks of each "
        "author, and resamples that differ."
    ] * bool(contents.tables["structure_tests"])
    if not contents.targets_are_named:
        notes.append("No benchmark names a function here, so each sample's longest is its target.")
    elif names := contents.named(r for r in coverage if 0 < 2 * r["with_target"] < r["samples"]):
        notes.append(
            f"Most samples of {names} lack a function of the name that the task asks for. The "
            "tests rest on the others, which need not be typical."
        )
    if names := contents.named(row for row in coverage if row["only_means"]):
        notes.append(
            f"The store has only each sample's means for {names}. So the tests take their samples "
            "with one function, and leave out those with helpers. sweep --overwrite, or for "
            "baselines sweep --rescore-baselines, records the target's own metrics."
        )
    if contents.samples_differ:
        notes.append(
            "A task counts once, as the mean of its samples. The numbers of samples differ here, "
            "and a mean of many is less skewed than one, which the rank tests can take for a shift."
        )
    return notes + contents.absent("Absent from the tests, with no target to measure", measured=0)
