"""Writes the report's leaderboard and comparisons as LaTeX, for `assembly`."""

from dataclasses import replace

from cqbench.core.terminal import counted
from cqbench.reporting import latex
from cqbench.reporting.layout import Table
from cqbench.scoring.report.contents import RATE_LABELS, Page
from cqbench.scoring.report.leaderboard import leaderboard
from cqbench.scoring.report.pairwise import LEVEL, pairwise

_COMPARISON_COLUMNS = ("Model", "Against", "Difference", "Tasks", "Holm's p")


def latex_files(pages: list[Page]) -> dict[str, str]:
    """Each file has a table for each page. With no pair of models there are no comparisons."""
    files = {
        "leaderboard.tex": list(map(_leaderboard, pages)),
        "comparisons.tex": [table for page in pages for table in _comparisons(page)],
    }
    return {name: "\n".join(tables) for name, tables in files.items() if tables}


def _leaderboard(page: Page) -> str:
    section = leaderboard(page)
    tasks = counted(max(row["n"] for row in page.standings), "task")
    caption = [f"Leaderboard: {page.label}, {tasks}.", section.introduction, *section.notes]
    return latex.table(section.tables[0], f"leaderboard-{page.language}", " ".join(caption))


def _comparisons(page: Page) -> list[str]:
    tables = []
    for rate in page.compared_rates:
        if (section := pairwise(page, rate)).tables:
            caption = [
                f"{RATE_LABELS[rate]}: {page.label}. {section.introduction}",
                f"* Holm's p is under {LEVEL}.",
                *section.notes,
            ]
            label = f"comparisons-{page.language}-{rate}"
            tables.append(latex.table(_narrowed(section.tables[-1]), label, " ".join(caption)))
    return tables


def _narrowed(table: Table) -> Table:
    columns = list(map(table.header.index, _COMPARISON_COLUMNS))
    rows = [[row[column] for column in columns] for row in table.rows]
    return replace(table, header=_COMPARISON_COLUMNS, rows=rows)
