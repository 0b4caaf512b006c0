"""Gathers checked rows into one sorted Arrow table for each model."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cqbench.inputs.sources import Source
from cqbench.store.manifest import SuiteJob, SuiteRun
from cqbench.suites.rows import Author, Row

KEY = {"instance_id": pa.int32(), "sample": pa.int32()}
_BATCH_ROWS = 1000


@dataclass(frozen=True)
class Staged:
    author: Author
    table: pa.Table  # in the order of problem, sample and test
    sources: list[Source]

    @cached_property
    def inputs(self) -> dict[str, str]:
        return {source.label: source.file.sha256() for source in self.sources}

    @cached_property
    def digest(self) -> str:
        """The same for the same rows, however they were saved."""
        content = hashlib.sha256()
        for row in self.rows():
            content.update(json.dumps(row).encode())
        return content.hexdigest()

    def run(self, job: SuiteJob, **settings: float | None) -> SuiteRun:
        """The manifest's entry for a job on these rows."""
        return SuiteRun(
            job=job,
            model=self.author.name,
            content_digest=self.digest,
            inputs=self.inputs,
            settings=settings,
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches(_BATCH_ROWS):
            yield from batch.to_pylist()


class Stage:
    def __init__(self, **columns: pa.DataType) -> None:
        self._schema = pa.schema(KEY | columns)
        self._pending: dict[Author, list[dict[str, Any]]] = defaultdict(list)
        self._tables: dict[Author, list[pa.Table]] = defaultdict(list)
        self._sources: dict[Author, dict[str, Source]] = defaultdict(dict)

    def add(self, row: Row, **values: object) -> None:
        self._sources[row.author][row.source.file.path] = row.source
        pending = self._pending[row.author]
        pending.append({"instance_id": row.instance_id, "sample": row.sample, **values})
        if len(pending) == _BATCH_ROWS:
            self._flush(row.author)

    def finish(self) -> list[Staged]:
        order = [(name, "ascending") for name in (*KEY, "test_idx") if name in self._schema.names]
        staged = []
        for author, sources in sorted(self._sources.items()):
            self._flush(author)
            table = pa.concat_tables(self._tables.pop(author)).sort_by(order)
            staged.append(Staged(author, table, list(sources.values())))
        return staged

    def _flush(self, author: Author) -> None:
        rows = self._pending.pop(author, [])
        self._tables[author].append(pa.Table.from_pylist(rows, self._schema))


def named(table: pa.Table, **names: str | None) -> pa.Table:
    """With a column for each of these texts."""
    for column, name in names.items():
        table = table.append_column(column, pa.repeat(pa.scalar(name, pa.string()), len(table)))
    return table


def by_problem(table: pa.Table) -> dict[int, pa.Table]:
    """Slices of a sorted table."""
    ids = np.unique(table["instance_id"].to_numpy(), return_index=True, return_counts=True)
    return {int(key): table.slice(start, count) for key, start, count in zip(*ids, strict=True)}


def places_in_runs(ascending: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """For each value, how many equal ones come before it."""
    values: np.ndarray = ascending.to_numpy()
    return np.asarray(np.arange(len(values)) - np.searchsorted(values, values))
