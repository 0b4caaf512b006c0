"""A store as it was when opened, with the steps of `queries/browsing/` over it.

`show` reads the steps as views. The viewer and `diff` ask much of them, and compute them once.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from difflib import get_close_matches
from functools import cached_property
from typing import Self

import duckdb
import pyarrow as pa

from cqbench.browsing.address import Address
from cqbench.browsing.queries import STEPS, Query
from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.reporting.layout import Row
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.storing import section_for
from cqbench.scoring.task_texts import tasks_with_texts
from cqbench.store.database import require_readable_files, view_statements
from cqbench.store.store import Store

_MOST_THREADS = 4  # each takes memory of its own
_MODELS_NAMED = 20
_SIMILAR_TASKS = """
SELECT task_id FROM tasks
WHERE contains(task_id, $id) OR jaro_similarity(task_id, $id) > 0.85
ORDER BY contains(task_id, $id) DESC, jaro_similarity(task_id, $id) DESC, task_id LIMIT 3
"""
_UNCOUNTED = "FROM resamples WHERE baseline IS NOT NULL AND differing IS NULL LIMIT 1"
# As enums, the names take a tenth of the memory and group several times faster.
_ENUMS = """
CREATE TYPE model_name AS ENUM (SELECT model FROM models ORDER BY ALL);
CREATE TYPE task_name AS ENUM (SELECT DISTINCT task_id FROM verdicts ORDER BY ALL);
CREATE TYPE rule_name AS ENUM (SELECT DISTINCT rule FROM rule_facts ORDER BY ALL);
"""
_WITH_ENUMS = """
* REPLACE (model::model_name AS model, task_id::task_name AS task_id, rules::rule_name[] AS rules)
"""


class Snapshot:
    """For one thread at a time."""

    def __init__(self, location: Location, benchmark: str | None = None) -> None:
        with ExitStack() as resources:
            self.store = resources.enter_context(Store(location))
            self._database = resources.enter_context(self.store.connect())
            self._run(f"SET threads = {min(pa.cpu_count(), _MOST_THREADS)}")
            self._run(view_statements(STEPS))
            if benchmark:
                found = Benchmark.find(benchmark)
                section_for(location, self.store.manifest, found)
                self._database.register(tasks=tasks_with_texts(found))
            self.close = resources.pop_all().close

    def rows(self, query: Query) -> list[Row]:
        return self._database.rows(query.sql, query.parameters)

    @cached_property
    def models(self) -> dict[str, Row]:
        """The rows of the table `models`, in natural order."""
        rows = self._database.rows("FROM models ORDER BY natural_order(model), model")
        return {row["model"]: row for row in rows}

    @cached_property
    def fillers(self) -> dict[str, str]:
        return {row["model"]: row["reason"] for row in self._database.rows("FROM filler")}

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        rows = self.rows(Query.of("choices", Address("")).then())
        return {row["name"]: row["choices"] for row in rows}

    def has(self, view: str) -> bool:
        return bool(self._database.rows("SELECT 1 FROM query_table(?) LIMIT 1", [view]))

    def rates(self, model: str, language: str | None) -> Row:
        query = "FROM rates WHERE model = ? AND language = ?"
        return self._database.rows(query, [model, language or "all"])[0]

    def rule(self, rule: str) -> list[Row]:
        """Its row of `rule_facts` in each language."""
        return self._database.rows("FROM rule_facts WHERE rule = ? ORDER BY language", [rule])

    def problem(self, number: str) -> Row | None:
        rows = self._database.rows("FROM problems WHERE instance_id::VARCHAR = ?", [number])
        return next(iter(rows), None)

    def tasks_like(self, task_id: str) -> list[str]:
        return [row["task_id"] for row in self._database.rows(_SIMILAR_TASKS, {"id": task_id})]

    def rates_among(self, rates: Sequence[str]) -> list[str]:
        """Those that some model has."""
        present = {
            row["metric"] for row in self._database.rows("SELECT DISTINCT metric FROM resamples")
        }
        return [rate for rate in rates if rate in present]

    def require_model(self, model: str) -> None:
        if model not in self.models:
            names = list(self.models)
            if len(names) > _MODELS_NAMED:
                names = get_close_matches(model, names, _MODELS_NAMED, 0)
            raise InputError(
                f"The store has no scores of a model {quoted(model)}."
                + f" Its models include {', '.join(map(quoted, names))}." * bool(names)
            )

    def hold(self, *views: str) -> None:
        """Compute these views once, in this order, and put tables in their place."""
        for view in views:
            self._run(f"CREATE TEMP TABLE held AS FROM {view}")
            self._replace(view)

    def hold_summaries(self) -> None:
        """These take the most memory to compute, so they come first."""
        self.hold("models", "rule_facts")
        self._hold_by_model("rates", "*", list(self.models))
        if not self._database.rows(_UNCOUNTED):  # DuckDB would read every verdict to count none
            self._run("CREATE OR REPLACE TEMP VIEW counted_resamples AS FROM resamples")
        self.hold("filler", "comparisons")

    def hold_answers(self, models: Sequence[str]) -> None:
        """The step `answers` is left with only these models."""
        self._run(_ENUMS)
        self._hold_by_model("answers", _WITH_ENUMS, models)

    def _hold_by_model(self, view: str, columns: str, models: Sequence[str]) -> None:
        """One model at a time takes far less memory."""
        self._run(f"CREATE TEMP TABLE held AS SELECT {columns} FROM {view} LIMIT 0")
        for model in models:
            self._run(f"INSERT INTO held FROM {view} WHERE model = ?", model)
        self._replace(view)

    def _replace(self, view: str) -> None:
        self._run(f"DROP VIEW {view}; ALTER TABLE held RENAME TO {view}")
        pa.default_memory_pool().release_unused()

    def _run(self, statements: str, *parameters: object) -> None:
        try:
            self._database.connection.execute(statements, parameters)
        except duckdb.Error as error:
            require_readable_files(error)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
