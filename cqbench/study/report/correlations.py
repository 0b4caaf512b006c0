"""The study's section on correlations, for `assembly`."""

from dataclasses import replace
from itertools import product

from cqbench.languages.registry import LANGUAGES
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Term, one_line
from cqbench.study.correlations import STRENGTH_LIMITS, STRENGTHS, strength
from cqbench.study.report import figures
from cqbench.study.report.contents import Contents
from cqbench.study.report.exhibits import (
    OUTCOME_LABELS,
    PREDICTOR_LABELS,
    Exhibit,
    effect,
    excludes_zero,
)
from cqbench.study.resampling import MIN_TASKS

SELECTED = (
    "These tasks were selected because models had findings on them. That biases the correlations, "
    "and raises the selecting models' rates of findings. cqbench build --all makes a benchmark "
    "without such a selection."
)
_KINDS = {"rho_raw": "raw", "rho_partial": "partial"}
_TOTALS = ("defects_total", "vulns_total")
_BELOW = ", ".join(map("under {} {}".format, STRENGTH_LIMITS, STRENGTHS))
_TERMS = [
    Term(
        "Raw", "Spearman's rank correlation, over one author's samples with a measurable function."
    ),
    Term(
        "Partial", "The same with the sample's lines held fixed, since long code has more of all."
    ),
    Term("Strength", f"{_BELOW.capitalize()}, and the rest {STRENGTHS[-1]}."),
]


def correlations(contents: Contents) -> Section:
    correlated = {(row["language"], row["model"]) for row in contents.rows("correlations")}
    coverage = contents.rows("study_coverage")
    notes = [SELECTED] * contents.were_selected
    if correlated:
        notes.append(
            "A correlation is bold where its 95% interval excludes zero. The intervals are not "
            "corrected for their number, so one in twenty does that by chance, or about one in ten "
            "for an outcome that only a handful of tasks have. A constant column has no "
            f"correlation. An interval needs {MIN_TASKS} tasks, and about four with the outcome."
        )
    notes += contents.absent(
        "Only raw correlations of the twelve metrics, since the store lacks their code",
        has_code=False,
    )
    if names := contents.named(
        r for r in coverage if (r["language"], r["model"]) not in correlated
    ):
        notes.append(f"Absent, with no fully analyzed sample that has a function: {names}.")
    defined = {
        (row["language"], row["model"])
        for row in contents.rows("correlations")
        if row["rho_raw"] is not None
    }
    constant = correlated - defined
    if names := contents.named(r for r in coverage if (r["language"], r["model"]) in constant):
        notes.append(f"Without a heat map, for no findings or no variation: {names}.")
    languages = contents.scope.languages
    return Section(
        "Correlations (RQ4)",
        "Do size, complexity and naturalness go with defects and vulnerabilities?",
        [_table(contents, *each) for each in product(languages, _TOTALS)],
        notes,
        [
            picture
            for language, kind in product(languages, _KINDS)
            for picture in figures.correlation_map(contents, language, kind, _KINDS[kind])
        ],
        _TERMS,
    )


def _table(contents: Contents, language: str, outcome: str) -> Exhibit:
    authors = list(dict.fromkeys(row["model"] for row in contents.rows("correlations", language)))
    columns = list(product(authors, _KINDS))

    def cells(predictor: str) -> list[Cell]:
        return [
            _rho(contents.row("correlations", language, model, predictor, outcome), kind)
            for model, kind in columns
        ]

    rows = [[layout.words(label), *cells(name)] for name, label in PREDICTOR_LABELS.items()]
    return Exhibit(
        ["Predictor", *(f"{one_line(model)}, {_KINDS[kind]}" for model, kind in columns)],
        rows if authors else [],
        f"{LANGUAGES[language].label}: correlations with {OUTCOME_LABELS[outcome].lower()}, and "
        "their 95% intervals",
        "small",
        folded=True,
        stem=f"{language}_correlations_{outcome}",
        legend="Spearman's; partial ones hold the sample's lines fixed. Bold and starred: the "
        "interval, which is not corrected for the number of tests, excludes zero."
        + " The tasks were selected for their findings, which biases these."
        * contents.were_selected,
    )


def _rho(row: Row, kind: str) -> Cell:
    rho, low, high = row[kind], row[f"{kind}_lo"], row[f"{kind}_hi"]
    cell = effect(rho, low, high, marked=excludes_zero(low, high))
    return cell if rho is None else replace(cell, hint=f"{strength(rho)}; n={row['samples']:,}")
