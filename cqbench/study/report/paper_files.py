"""Writes the CSV files that have the paper's names and layouts, for `assembly`."""

from collections.abc import Iterable, Iterator, Sequence

from cqbench.reporting.layout import Row
from cqbench.reporting.tables import csv_line
from cqbench.scoring.odc import ODC_TYPES
from cqbench.study.report.contents import Contents
from cqbench.study.scope import PAPER_BASELINES

TABLE_4 = {
    "nloc": "NLOC",
    "ccn": "CCN",
    "parameter_count": "PC",
    "max_nesting_depth": "MND",
    "halstead_volume": "V",
    "halstead_difficulty": "D",
    "maintainability_index": "MI",
}
TABLE_5 = (
    "N",
    "Defective Samples",
    "Defective %",
    "Vulnerable Samples",
    "Vulnerable %",
    "Total Defects",
)
_AUTHOR_LABELS = PAPER_BASELINES | {"claude": "Claude"}
_PREDICTOR_NAMES = {"halstead_volume": "halstead_v", "maintainability_index": "mi"}
_CORRELATION_COLUMNS = {
    "outcome": "outcome",
    "rho_raw": "rho_raw",
    "ci_raw_lo": "rho_raw_lo",
    "ci_raw_hi": "rho_raw_hi",
    "rho_partial": "rho_partial",
    "ci_part_lo": "rho_partial_lo",
    "ci_part_hi": "rho_partial_hi",
    "n": "samples",
}

Line = Sequence[object]


def paper_files(contents: Contents) -> dict[str, str]:
    labels = {k: label for k, label in _AUTHOR_LABELS.items() if label not in contents.scope.models}
    files = {
        name: _csv(
            ["Language", "Author", *header],
            (
                [language, labels.get(model, model), *cells(contents, language, model)]
                for language, model in contents.groups
            ),
        )
        for name, header, cells in (
            ("table4_structural.csv", TABLE_4.values(), _table_4_cells),
            ("table5_defect_stats.csv", TABLE_5, table_5_cells),
        )
    }
    files["issue_distribution.csv"] = _csv(
        ["scope", "author", "metric", "incidence"], _incidences(contents)
    )
    files["cwe_distribution.csv"] = _csv(["scope", "author", "cwe", "count"], _cwes(contents))
    for language in contents.scope.languages:
        files[f"{language}_rq4_correlations.csv"] = _csv(
            ["author", "predictor", *_CORRELATION_COLUMNS],
            map(_correlation, contents.rows("correlations", language)),
        )
    return files


def _table_4_cells(contents: Contents, language: str, model: str) -> list[str]:
    rows = (contents.row("paper_structure", language, model, metric) for metric in TABLE_4)
    return [f"{row['mean']:.2f}±{row['std']:.2f}" if row["samples"] else "" for row in rows]


def table_5_cells(contents: Contents, language: str, model: str) -> list[str]:
    row = contents.row("finding_totals", language, model)
    if not (samples := row["samples"]):
        return [""] * len(TABLE_5)
    cells = [str(samples)]
    for column in ("defective", "vulnerable"):
        cells += [str(row[column]), f"{100 * row[column] / samples:.1f}"]
    return [*cells, str(row["defects"])]


def _scopes(contents: Contents) -> Iterator[tuple[str, str, str]]:
    """The paper's name for each scope, its language, and each author: new ones first."""
    for language in ["all", *contents.scope.languages]:
        models = contents.scope.models if language == "all" else contents.authors(language)
        for model in sorted(models, key=PAPER_BASELINES.__contains__):
            yield "ALL" if language == "all" else language, language, model


def _incidences(contents: Contents) -> Iterator[Line]:
    for scope, *own in _scopes(contents):
        totals = contents.row("finding_totals", *own)
        shares = {
            f"ODC:{odc.label}": contents.row("finding_counts", *own, "defect", "odc", odc.name)[
                "incidence"
            ]
            for odc in ODC_TYPES
        }
        shares["any_defect"] = totals["defect_incidence"]
        shares["any_vulnerability"] = totals["vulnerability_incidence"]
        for metric, share in shares.items():
            yield scope, own[1], metric, share and round(share, 4)


def _cwes(contents: Contents) -> Iterator[Line]:
    """A task with several samples counts by the share of them that have the CWE."""
    for scope, language, model in _scopes(contents):
        for row in contents.rows("finding_counts", language, model=model, grouped_by="cwe"):
            yield scope, model, row["name"], f"{round(row['tasks'], 4):.12g}"


def _correlation(row: Row) -> Line:
    predictor = _PREDICTOR_NAMES.get(row["predictor"], row["predictor"])
    return row["model"], predictor, *map(row.get, _CORRELATION_COLUMNS.values())


def _csv(header: Line, lines: Iterable[Line]) -> str:
    return "".join(map(csv_line, [header, *lines]))
