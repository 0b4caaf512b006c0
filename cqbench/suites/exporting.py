"""Writes a store's verdicts in the data set's layout, for `suites` and `cqbench store`."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.parquet as pq

from cqbench.core.errors import InputError
from cqbench.core.scratch import Scratch
from cqbench.inputs.models import ModelName
from cqbench.store.store import Store
from cqbench.store.transaction import Transaction
from cqbench.suites import layout
from cqbench.suites.problems import DS1000

_VERDICTS = """
SELECT $dataset AS dataset, instance_id, library, perturbation_type, sample, $model AS model,
    $temp::VARCHAR AS temp, test_idx, ref_pass, error
FROM faithfulness JOIN problems USING (instance_id)
WHERE faithfulness.model = $name
ORDER BY instance_id, sample, test_idx
"""


def export_verdicts(
    source: Transaction | Store, author: ModelName, output: layout.DataSetFolder
) -> None:
    with Scratch() as scratch:
        pq.write_table(_verdicts(source, author), scratch / "verdicts", compression="zstd")
        output.write(author, scratch / "verdicts")


def copies_in_store(change: Transaction, authors: Iterable[ModelName]) -> list[ModelName]:
    """Whose verdicts have a copy in the store, which must follow them. Call before a commit."""
    copies = layout.DataSetFolder(change.store, layout.VERDICTS)
    present = [author for author in authors if copies.file(author).exists()]
    for author in present:
        adopt_copy(change, author)
    copies.check(present, [], overwrite=True)
    return present


def adopt_copy(change: Transaction, author: ModelName) -> None:
    """Format 2 kept no record of its copies, so one with just the stored verdicts is ours."""
    copies = layout.DataSetFolder(change.store, layout.VERDICTS)
    name = (file := copies.file(author)).relative_to(change.store)
    if name not in copies.owned.names() and is_current(change, author, copies):
        copies.owned.record({name: file.sha256()})


def is_current(change: Transaction, author: ModelName, output: layout.DataSetFolder) -> bool:
    """Whether the model's file there holds just the verdicts that the store has."""
    try:
        held = pq.read_table(pa.BufferReader(output.file(author).read_bytes()))
    except (InputError, OSError, pa.ArrowException):
        return False
    return bool(held == _verdicts(change, author))


def _verdicts(source: Transaction | Store, author: ModelName) -> pa.Table:
    values = {"dataset": DS1000, "name": str(author), **layout.author_columns(author)}
    with source.connect() as database:
        return database.query(_VERDICTS, values).cast(layout.VERDICT_COLUMNS)
