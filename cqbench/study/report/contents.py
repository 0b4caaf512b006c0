"""Reads what the study's report shows from the views, for `assembly` and the sections."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cqbench.core.terminal import counted
from cqbench.languages.registry import LANGUAGES
from cqbench.reporting.layout import Row, one_line
from cqbench.store.database import Database
from cqbench.study.scope import Scope

# Each view or table, and the columns that tell apart the rows of one model and language.
VIEWS = {
    "study_coverage": (),
    "paper_structure": ("metric",),
    "structure_summary": ("metric",),
    "structure_tests": ("baseline", "metric"),
    "naturalness": ("trained_on",),
    "similarity": (),
    "memorized": ("task_id", "sample"),
    "finding_totals": (),
    "finding_counts": ("kind", "grouped_by", "name"),
    "correlations": ("predictor", "outcome"),
}
_READ_OFTEN = ("analyzed_samples", "finding_totals")
# `build` gives every task that its models did not fail alike the stratum `no_consensus`.
_TASKS = """
SELECT
    coalesce(
        bool_or(stratum LIKE '%_consensus') AND NOT bool_or(stratum = 'no_consensus'), false
    ) AS selected,
    count(name) > 0 AS named
FROM tasks
"""
_ANSWERS = """
WITH answers AS (
    SELECT model, language, task_id, count(*) AS samples
    FROM study_samples WHERE submitted GROUP BY ALL
),

counted AS (
    SELECT
        *,
        count(*) OVER (PARTITION BY language, task_id) AS of_task,
        count(DISTINCT model) OVER (PARTITION BY language) AS of_language
    FROM answers
)

SELECT
    count(DISTINCT task_id) AS tasks,
    count(*) FILTER (of_task < of_language) > 0 AS tasks_differ,
    count(DISTINCT samples) > 1 AS samples_differ
FROM counted
"""


class Contents:
    def __init__(self, database: Database, scope: Scope) -> None:
        self.scope = scope
        for view in _READ_OFTEN:
            database.override(**{view: database.query(f"FROM {view}")})
        self.tables = {
            view: database.query(f"FROM {view} ORDER BY {', '.join(['language', 'model', *keys])}")
            for view, keys in VIEWS.items()
        }
        self._rows: dict[tuple[str, str, str], dict[tuple[Any, ...], Row]] = defaultdict(dict)
        for view, keys in VIEWS.items():
            for row in self.tables[view].to_pylist():
                self._rows[view, row["language"], row["model"]][tuple(map(row.get, keys))] = row
        [answers] = database.rows(_ANSWERS)
        self.tasks: int = answers["tasks"]
        self.tasks_differ: bool = answers["tasks_differ"]
        self.samples_differ: bool = answers["samples_differ"]
        [tasks] = database.rows(_TASKS)
        self.were_selected: bool = tasks["selected"]
        self.targets_are_named: bool = tasks["named"]

    def row(self, view: str, language: str, model: str, *key: object) -> Row:
        """Gives None for every column if there is no such row."""
        return self._rows[view, language, model].get(key) or defaultdict(lambda: None)

    def rows(self, view: str, language: str | None = None, **equal: object) -> list[Row]:
        """In the order of the study's languages and authors."""
        return [
            row
            for each in ([language] if language else self.scope.languages)
            for model in self.scope.models
            for row in self._rows[view, each, model].values()
            if all(row[column] == value for column, value in equal.items())
        ]

    @property
    def groups(self) -> list[tuple[str, str]]:
        """Each language, with each author who has samples in it."""
        return [(row["language"], row["model"]) for row in self.rows("study_coverage")]

    def authors(self, language: str, **equal: object) -> list[str]:
        """Those who have samples in the language, and these values in `study_coverage`."""
        return [row["model"] for row in self.rows("study_coverage", language, **equal)]

    def most_frequent(self, language: str, kind: str, grouped_by: str) -> list[str]:
        """The rules, severities or CWEs, by how many tasks have them over all authors."""
        tasks: dict[str, float] = defaultdict(float)
        for row in self.rows("finding_counts", language, kind=kind, grouped_by=grouped_by):
            tasks[row["name"]] += row["tasks"]
        return sorted(tasks, key=lambda name: (-round(tasks[name], 9), str(name)))

    def named(self, rows: Iterable[Row]) -> str:
        """The authors of these rows in words, each with its languages unless that is all of its."""
        languages = defaultdict(list)
        for row in rows:
            languages[row["model"]].append(row["language"])
        names = []
        for model in filter(languages.__contains__, self.scope.models):
            is_whole = len(languages[model]) == len(self.rows("study_coverage", model=model))
            listed = ", ".join(LANGUAGES[name].label for name in languages[model])
            names.append(one_line(model) + f" ({listed})" * (not is_whole))
        return in_words(names)

    def absent(self, reason: str, **equal: object) -> list[str]:
        """A note that names the authors with these values in `study_coverage`, if there are any."""
        names = self.named(self.rows("study_coverage", None, **equal))
        return [f"{reason}: {names}."] if names else []

    def total(self, column: str, noun: str) -> str:
        return counted(sum(row[column] for row in self.rows("study_coverage")), noun)


def in_words(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
