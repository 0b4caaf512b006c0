"""The study's sections on defects and on vulnerabilities, for `assembly`."""

from collections.abc import Mapping
from dataclasses import replace

from cqbench.core.terminal import counted
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting import layout
from cqbench.reporting.layout import Cell, Row, Section, Table, Term, one_line
from cqbench.scoring.explanations import CWE_CREDIT, ODC_MEANINGS, cwe_name, cwe_url
from cqbench.scoring.odc import ODC_TYPES
from cqbench.study.report import figures
from cqbench.study.report.contents import Contents
from cqbench.study.report.exhibits import EMPTY, Exhibit, by_author, number, percentage, whole
from cqbench.study.report.paper_files import TABLE_5, table_5_cells

_NAMES_SHOWN = 10
_GROUPINGS = {"cwe": "CWE", "rule": "Rule", "severity": "Severity"}
_NOUNS = {"defect": "defects", "vulnerability": "vulnerabilities"}
_DEFECT_TOTALS = {
    "defective": "With a defect",
    "defects_per_defective": "Defects in each",
    "one_type": "One ODC type",
    "two_types": "Two types",
    "more_types": "Three or more",
}
_VULNERABILITY_TOTALS = {
    "samples": "Samples",
    "vulnerable": "Vulnerable",
    "vulnerabilities": "Findings",
    "vulnerabilities_per_vulnerable": "Findings in each",
    "highly_vulnerable": "With one of high severity",
    "high_severity": "Findings of high severity",
}
_COMPLETE = "Over the submitted samples whose analysis was complete."
_SEVERITY = Term(
    "Severity", "The analyzer's own. In Java it is PMD's priority, and 1 is the highest."
)


def defects(contents: Contents) -> Section:
    def table_5(language: str, model: str) -> list[Cell]:
        return [Cell(text) if text else EMPTY for text in table_5_cells(contents, language, model)]

    tables: list[Table] = [
        Exhibit(
            ["Language", "Author", *TABLE_5],
            by_author(contents.groups, table_5),
            "Defective and vulnerable samples",
            stem="table5_defect_stats",
            legend=f"{_COMPLETE} No gate applies.",
        ),
        _odc(contents),
        _totals(contents, _DEFECT_TOTALS, "How much is wrong in a defective sample", "defect"),
        *_breakdowns(contents, "defect", "rule", "severity"),
    ]
    return Section(
        "Defects (RQ2)",
        "How often does each author's code have a defect, and of which type? Every answer counts, "
        "stubs too.",
        tables,
        _notes(contents, "rule and severity"),
        figures.odc_shares(contents),
        [*(Term(odc.heading, ODC_MEANINGS[odc.name]) for odc in ODC_TYPES), _SEVERITY],
    )


def vulnerabilities(contents: Contents) -> Section:
    totals = _totals(contents, _VULNERABILITY_TOTALS, "Vulnerable samples", "vulnerability")
    notes = _notes(contents, "CWE, rule and severity")
    notes += contents.absent(
        "The published protocol counts no vulnerability in a sample on which Semgrep reported "
        "any error, as the paper does. That holds for",
        protocol="published",
    )
    pictures = figures.cwe_counts(contents)
    return Section(
        "Vulnerabilities (RQ3)",
        "How often does each author's code match a security rule, and with which weakness? A match "
        "is a pattern in the code, not a proven exploit.",
        [totals, *_breakdowns(contents, "vulnerability", "cwe", "rule", "severity")],
        notes + [CWE_CREDIT] * bool(pictures),
        pictures,
    )


def _totals(contents: Contents, columns: Mapping[str, str], caption: str, kind: str) -> Exhibit:
    def cells(language: str, model: str) -> list[Cell]:
        row = contents.row("finding_totals", language, model)
        return [(number if "_per_" in column else whole)(row[column]) for column in columns]

    return Exhibit(
        ["Language", "Author", *columns.values()],
        by_author(contents.groups, cells),
        caption,
        stem=f"{kind}_totals",
        legend=f"{_COMPLETE} The mean in each is over the affected samples.",
    )


def _odc(contents: Contents) -> Exhibit:
    counts = contents.rows("finding_counts", grouped_by="odc")
    largest = max((row["incidence"] for row in counts), default=0)

    def cells(language: str, model: str) -> list[Cell]:
        keys = ((language, model, "defect", "odc", odc.name) for odc in ODC_TYPES)
        return [_incidence(contents.row("finding_counts", *key), largest) for key in keys]

    return Exhibit(
        ["Language", "Author", *(odc.heading for odc in ODC_TYPES)],
        by_author(contents.groups, cells),
        "Tasks with a defect of each ODC type, and the number of such defects",
        "even heat",
        stem="defects_by_odc",
        legend=_COMPLETE,
    )


def _incidence(row: Row, largest: float) -> Cell:
    if row["incidence"] is None:
        return EMPTY
    shaded = layout.heat(row["incidence"], largest)
    return replace(shaded, detail=f"{row['findings']:,}" if row["findings"] else "")


def _breakdowns(contents: Contents, kind: str, *groupings: str) -> list[Exhibit]:
    return [
        _breakdown(contents, language, kind, grouped_by)
        for grouped_by in groupings
        for language in contents.scope.languages
    ]


def _breakdown(contents: Contents, language: str, kind: str, grouped_by: str) -> Exhibit:
    authors = contents.authors(language, lists_findings=True)
    names = contents.most_frequent(language, kind, grouped_by)

    def cell(name: str, model: str) -> Cell:
        row = contents.row("finding_counts", language, model, kind, grouped_by, name)
        # These authors list their findings, so one without a row has none of this name.
        findings = f"{row['findings']:,}" if row["findings"] else ""
        return replace(percentage(row["incidence"] or 0), detail=findings)

    def label(name: str) -> Cell:
        known = cwe_name(name, short=True) if grouped_by == "cwe" else ""
        text = f"{name} {layout.clipped(known, 60)}" if known else name or "not recorded"
        return replace(layout.words(text), link=cwe_url(name) if known else "")

    heading = _GROUPINGS[grouped_by]
    cut = f" (the {_NAMES_SHOWN} most frequent of {len(names):,})" * (len(names) > _NAMES_SHOWN)
    by = heading if heading.isupper() else heading.lower()
    return Exhibit(
        [heading, *map(one_line, authors)],
        [[label(name), *(cell(name, model) for model in authors)] for name in names[:_NAMES_SHOWN]],
        f"{LANGUAGES[language].label}: {_NOUNS[kind]} by {by}{cut}",
        "small",
        folded=True,
        stem=f"{language}_{_NOUNS[kind]}_by_{grouped_by}",
        legend=f"The share of tasks with one, and the number of findings. {_COMPLETE}"
        + f" Severity: {_SEVERITY.meaning}" * ((kind, grouped_by) == ("defect", "severity")),
    )


def _notes(contents: Contents, groupings: str) -> list[str]:
    coverage = contents.rows("study_coverage")
    notes = []
    if any(row["analyzed"] and row["lists_findings"] for row in coverage):
        notes.append(
            f"The tables by {groupings} give the share of tasks, and beneath it the findings. "
            "finding_counts.csv has all their rows."
        )
    if incomplete := [row for row in coverage if row["failed"] or row["partial"]]:
        samples = counted(sum(row["failed"] + row["partial"] for row in incomplete), "sample")
        notes.append(
            f"Left out of every count and share: {samples} whose analysis failed or was partial, "
            f"of {contents.named(incomplete)}."
        )
    if unparsed := [row for row in coverage if row["analyzed"] and row["unparsed"]]:
        samples = counted(sum(row["unparsed"] for row in unparsed), "sample")
        notes.append(
            f"Empty or unparseable code gives an analyzer little to find, and still counts: "
            f"{samples}, of {contents.named(unparsed)}."
        )
    if names := contents.named(r for r in coverage if r["analyzed"] and not r["lists_findings"]):
        notes.append(f"Absent by {groupings}, since their results have only counts: {names}.")
    return notes + contents.absent("Absent, since no sample was analyzed in full", analyzed=0)
