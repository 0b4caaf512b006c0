"""Keeps a study's tables in the store, for `run`.

They go into the folder of the tables that span all models. Every change to a model replaces that
folder, and so does the next study, so a study's rows never outlive what they were computed from.
"""

from collections.abc import Mapping

import pyarrow as pa

from cqbench.core.errors import CqbenchError
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.store import Store
from cqbench.store.transaction import transaction


def keep(store: Store, tables: Mapping[str, pa.Table]) -> None:
    """`store` is the snapshot that the tables come from."""
    studied = store.manifest.section(ScoringSection)
    with transaction(store.location) as change:
        section = change.manifest.section(ScoringSection)
        if section.models != studied.models:
            raise CqbenchError("Its models changed while the study ran. Run the study again.")
        others = [name for name in change.manifest.tables[section.folder] if name not in tables]
        with change.connect() as database:
            copies = {name: database.query("FROM query_table(?)", [name]) for name in others}
        change.drop(section.folder)
        section.folder = change.add(copies | dict(tables))
        change.commit(section)
