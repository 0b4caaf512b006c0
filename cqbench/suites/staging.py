"""One model's solutions, suites or verdicts as a sorted Arrow table, ready to be judged."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cqbench.inputs.models import Model
from cqbench.inputs.samples import Row
from cqbench.inputs.staging import Stage
from cqbench.suites.manifest import SuiteJob, SuiteRun

KEY = {"instance_id": pa.int32(), "sample": pa.int32()}
_BATCH_ROWS = 1000


@dataclass(frozen=True)
class StagedRows:
    """One model's rows, held in memory."""

    model: Model
    table: pa.Table  # in the order of problem, sample and test

    @cached_property
    def digest(self) -> str:
        """The same for the same rows, however they were saved."""
        content = hashlib.sha256()
        for row in self.rows():
            content.update(json.dumps(row).encode())
        return content.hexdigest()

    def run(self, job: SuiteJob, role: str | None, **settings: float | None) -> SuiteRun:
        """The manifest's entry for a job on these rows. `role` is `solutions` or `suites`."""
        return SuiteRun(
            job=job,
            model=self.model.name,
            content_digest=self.digest,
            digests={role: self.digest} if role else {},
            inputs=self.model.inputs,
            settings=settings,
        )

    def rows(self) -> Iterator[dict[str, Any]]:
        for batch in self.table.to_batches(_BATCH_ROWS):
            yield from batch.to_pylist()


def key_of(row: Row[int]) -> dict[str, Any]:
    return {"instance_id": row.task, "sample": row.sample}


def sorted_by_model(stage: Stage, models: Iterable[Model]) -> list[StagedRows]:
    staged = []
    for model in models:
        table = stage.table(model.groups)
        order = [(name, "ascending") for name in (*KEY, "test_idx") if name in table.column_names]
        staged.append(StagedRows(model, table.sort_by(order)))
    return staged


def by_problem(table: pa.Table) -> dict[int, pa.Table]:
    """Slices of a sorted table."""
    ids = np.unique(table["instance_id"].to_numpy(), return_index=True, return_counts=True)
    return {int(key): table.slice(start, count) for key, start, count in zip(*ids, strict=True)}


def places_in_runs(ascending: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """For each value, how many equal ones come before it."""
    values: np.ndarray = ascending.to_numpy()
    return np.asarray(np.arange(len(values)) - np.searchsorted(values, values))
