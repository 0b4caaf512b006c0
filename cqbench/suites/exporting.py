"""Writes a store's verdicts in the data set's layout."""

from collections.abc import Iterable

import pyarrow.parquet as pq

from cqbench.core.locations import Location
from cqbench.store.store import Store
from cqbench.suites import layout
from cqbench.suites.problems import DS1000
from cqbench.suites.rows import Author

_VERDICTS = """
SELECT $dataset AS dataset, instance_id, library, perturbation_type, sample, $model AS model,
    $temp::VARCHAR AS temp, test_idx, ref_pass, error
FROM faithfulness JOIN problems USING (instance_id)
WHERE faithfulness.model = $name
ORDER BY instance_id, sample, test_idx
"""


def export_verdicts(store: Store, author: Author, file: Location) -> None:
    values = {"dataset": DS1000, "name": author.name, **layout.author_columns(author)}
    with file.create() as stream:
        rows = store.sql(_VERDICTS, values).cast(layout.VERDICT_COLUMNS)
        pq.write_table(rows, stream, compression="zstd")


def refresh_copies(store: Store, authors: Iterable[Author]) -> None:
    """The files in the store's own folder must not outlive the verdicts that they repeat."""
    for author in authors:
        if (file := layout.verdicts_file(store.location, author)).exists():
            export_verdicts(store, author, file)
