"""Gives `text_measures` the code that a study covers, and makes stored tables of its results."""

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.analyzers.protocols import PROTOCOLS
from cqbench.core.digests import code_key
from cqbench.engine.jobs import Resources
from cqbench.scoring.manifest import ScoringSection
from cqbench.store.database import Database
from cqbench.study.scope import Scope
from cqbench.study.text_measures import measure_texts

_REFERENCES = """
SELECT ?::VARCHAR AS model, language, task_id, 0 AS sample, reference_code AS code
FROM tasks WHERE reference_code IS NOT NULL AND ?
"""
_CHOSEN_CODE = """
CREATE TEMP VIEW chosen_code AS
FROM (FROM samples UNION ALL BY NAME FROM references_of_tasks)
SEMI JOIN chosen_authors USING (model)
SEMI JOIN chosen_languages USING (language)
"""


def text_tables(
    database: Database, scope: Scope, section: ScoringSection, resources: Resources
) -> dict[str, pa.Table]:
    references = database.query(_REFERENCES, [scope.reference, scope.reference_in_tasks])
    keys = map(code_key, references["language"].to_pylist(), references["code"].to_pylist())
    database.register(
        references_of_tasks=references.append_column("key", pa.array(keys, pa.string())),
        chosen_authors=pa.table({"model": [*scope.models, scope.reference]}),
        chosen_languages=pa.table({"language": scope.languages}),
    )
    database.connection.execute(_CHOSEN_CODE)
    scoring = section.ranked_scoring
    measures = measure_texts(
        database,
        samples="chosen_code",
        tasks="tasks",
        reference=scope.reference,
        protocol=PROTOCOLS[scoring.protocol if scoring else "corrected"],
        resources=resources,
    )
    # The reference's code is read even where it is no author with samples.
    authors = [model for model in scope.models if section.models[model].origin == "scored"]
    is_author, trainer_is_author = (
        pc.field(column).isin(pa.array(authors, pa.string())) for column in ("model", "trained_on")
    )
    reference = pa.repeat(pa.scalar(scope.reference, pa.string()), len(measures.similarity))
    return {
        "sample_sizes": measures.sizes.filter(is_author),
        "cross_entropies": measures.cross_entropy.filter(is_author & trainer_is_author),
        "similarities": measures.similarity.append_column("reference", reference),
    }
