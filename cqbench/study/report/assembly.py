"""Assembles the study's report: a section for each question, and every file beside the page."""

from dataclasses import replace

from cqbench.core.terminal import counted
from cqbench.reporting import latex, layout
from cqbench.reporting.figures import figure_style
from cqbench.reporting.layout import Cell, Section
from cqbench.reporting.report import Report
from cqbench.reporting.tables import csv_text
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.database import Database
from cqbench.study.report.contents import Contents
from cqbench.study.report.correlations import SELECTED, correlations
from cqbench.study.report.exhibits import Exhibit, by_author, whole
from cqbench.study.report.findings import defects, vulnerabilities
from cqbench.study.report.method import paragraph
from cqbench.study.report.paper_files import paper_files
from cqbench.study.report.structure import structure
from cqbench.study.report.texts import naturalness, similarity
from cqbench.study.scope import Scope

_SCOPE = (
    "Findings come from static analysis, and speak of these tasks only. A dash marks what is not "
    "known or not defined. Beside this page, each table is a LaTeX file and each figure a PDF."
)
_COUNTS = {
    "n": "Tasks",
    "samples": "Samples",
    "not_submitted": "Not submitted",
    "unparsed": "Empty or unparseable",
    "with_target": "Target present",
    "measured": "Target measured",
    "analyzed": "Analyzed in full",
}


def study_report(database: Database, scope: Scope, scoring: ScoringSection) -> Report:
    contents = Contents(database, scope)
    questions = _authors, structure, naturalness, similarity, defects, vulnerabilities, correlations
    with figure_style():
        sections = [question(contents) for question in questions]
    sections = [replace(each, tables=[t for t in each.tables if t.rows]) for each in sections]
    method = paragraph(contents, scoring)
    files = paper_files(contents)
    for view, rows in contents.tables.items():
        files[f"{view}.csv"] = csv_text(rows.column_names, rows.to_pylist())
    for table in (table for section in sections for table in section.tables):
        if isinstance(table, Exhibit):
            caption = f"{table.caption}. {table.legend}"
            files[f"{table.stem}.tex"] = latex.table(table, table.stem, caption)
    files["method.txt"], files["method.tex"] = f"{method}\n", f"{latex.escaped(method)}\n"
    return Report(
        brand="CQBench study",
        heading=f"{counted(len(scope.models), 'author')} on {counted(contents.tasks, 'task')}",
        scope=_SCOPE,
        files=files,
        sections=[*sections, Section("Method", method)],
        style=".heat small { color: inherit; }\n",  # grey is too faint on a shaded cell
        name="study",
    )


def _authors(contents: Contents) -> Section:
    def cells(language: str, model: str) -> list[Cell]:
        row = contents.row("study_coverage", language, model)
        code = layout.words("yes" if row["has_code"] else "no")
        return [*(whole(row[column]) for column in _COUNTS), code]

    table = Exhibit(
        ["Language", "Author", *_COUNTS.values(), "Code"],
        by_author(contents.groups, cells),
        "Samples by author",
        "small",
        stem="study_coverage",
        legend="The target is the function that a task asks for. Code: whether it is at hand.",
    )
    coverage = contents.rows("study_coverage")
    notes = [SELECTED] * contents.were_selected
    if len({(row["protocol"], row["rule_set"]) for row in coverage}) > 1:
        notes.append(
            "The authors were not all scored under one protocol and rule set, so a difference "
            "between them may come from the scoring. The method, at the end, says how each was."
        )
    if contents.tasks_differ:
        notes.append("The authors answered different tasks. Only the paired tests allow for that.")
    if names := contents.named(row for row in coverage if row["not_submitted"]):
        notes.append(
            f"A sample that was not submitted is in no other count or share, so that a missing "
            f"answer does not pass for clean code: {contents.total('not_submitted', 'sample')}, "
            f"of {names}."
        )
    introduction = (
        "What each part rests on. The tests of structure need the target measured, naturalness and "
        "similarity need the code, and counts of findings need a full analysis."
    )
    return Section("Authors", introduction, [table], notes)
