"""Measures the naturalness of a store's code and its similarity to the reference, for the study.

Workers record the tokens. They are then read back one language and author at a time.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cqbench.analyzers.protocols import Protocol
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute
from cqbench.engine.jobs import Resources
from cqbench.engine.results import Results
from cqbench.store.database import Database
from cqbench.study.naturalness import cross_entropies, deal_folds
from cqbench.study.ngram_model import Integers
from cqbench.study.similarity import MEASURES, most_frequent_ngrams, similarities
from cqbench.study.token_job import TOKENS, TokenJob

_SAMPLE = pa.schema(
    {"model": pa.string(), "language": pa.string(), "task_id": pa.string(), "sample": pa.int32()}
)
CROSS_ENTROPY = pa.schema(
    [
        *_SAMPLE,
        ("fold", pa.int32()),
        ("trained_on", pa.string()),
        ("cross_entropy", pa.float64()),
    ]
)
SIZES = pa.schema(
    [*_SAMPLE, ("sample_nloc", pa.int32()), ("tokens", pa.int32()), ("failure", pa.string())]
)
SIMILARITY = pa.schema([*_SAMPLE, *MEASURES])


@dataclass(frozen=True)
class TextMeasures:
    sizes: pa.Table  # a row for each sample
    cross_entropy: pa.Table  # a row for each sample and each author in its language
    similarity: pa.Table  # a row for each sample that is not the reference's


def measure_texts(
    database: Database,
    *,
    samples: str,
    tasks: str,
    reference: str | None,
    protocol: Protocol,
    resources: Resources,
) -> TextMeasures:
    """`samples` and `tasks` name views. Folds are dealt over `tasks`, whoever answered them."""
    code = _Code(database, samples)
    sizes, entropy, similarity = (
        [each.empty_table()] for each in (SIZES, CROSS_ENTROPY, SIMILARITY)
    )
    has_reference = any(reference in models for models in code.authors.values())
    with Scratch() as scratch:
        checkpoints = Checkpoints.in_home("study", scratch)
        if code.authors:
            tokens = compute(TokenJob(protocol), code.inputs(), resources, checkpoints, scratch)
        for language in code.authors:
            authors = _Authors(code, tokens, language)
            sizes += authors.sizes()
            entropy += authors.cross_entropy(deal_folds(code.task_ids(tasks, language)))
            if reference is not None and has_reference:
                similarity += authors.similarity(reference)
        checkpoints.release()
    return TextMeasures(*map(pa.concat_tables, (sizes, entropy, similarity)))


class _Code:
    """The samples that have code."""

    def __init__(self, database: Database, view: str) -> None:
        self._database = database
        self._from = f"FROM {view} WHERE code IS NOT NULL"
        listing = f"SELECT language, list(DISTINCT model ORDER BY model) AS models {self._from}"
        self.authors: dict[str, list[str]] = {
            row["language"]: row["models"]
            for row in database.rows(f"{listing} GROUP BY language ORDER BY language")
        }

    def of(self, language: str, model: str, *columns: str) -> pa.Table:
        own = f"{self._from} AND language = $1 AND model = $2 ORDER BY task_id, sample"
        return self._database.query(f"SELECT {', '.join(columns)} {own}", [language, model])

    def task_ids(self, tasks: str, language: str) -> list[str]:
        both = f"SELECT task_id {self._from} AND language = $1 UNION SELECT task_id FROM {tasks}"
        return self._column(f"{both} WHERE language = $1", language)

    def inputs(self) -> Inputs:
        def read(language: str) -> Iterator[pa.Table]:
            return (self.of(language, model, "key", "code") for model in self.authors[language])

        keys = f"SELECT key {self._from} AND language = $1"
        by_language = {language: set(self._column(keys, language)) for language in self.authors}
        return Inputs(by_language, read, "Code to tokenize")

    def _column(self, query: str, language: str) -> list[str]:
        return list(self._database.query(query, [language])[0].to_pylist())


@dataclass(frozen=True)
class _Authors:
    """Those of one language."""

    code: _Code
    tokens: Results
    language: str

    def sizes(self) -> Iterator[pa.Table]:
        for model in self.code.authors[self.language]:
            rows = self._read(model, ["sample_nloc", "roles", "failure"])
            if reasons := rows["failure"].drop_null():
                samples = counted(len(reasons), "sample")
                tell(f"No tokens for {samples} of {model} in {self.language}: {reasons[0]}.")
            yield rows.append_column("tokens", pc.list_value_length(rows["roles"])).select(
                SIZES.names
            )

    def cross_entropy(self, folds: dict[str, int]) -> Iterator[pa.Table]:
        models = self.code.authors[self.language]
        scored = []

        def corpus(model: str) -> tuple[pa.ChunkedArray, Integers]:
            rows = self._read(model, ["roles"])
            own = np.array([folds[task] for task in rows["task_id"].to_pylist()], np.int32)
            scored.append([*rows.select(_SAMPLE.names).columns, own])
            return rows["roles"], own

        for trainer, by_author in zip(models, cross_entropies(map(corpus, models)), strict=True):
            for columns, bits in zip(scored, by_author, strict=True):
                measured = pa.repeat(trainer, len(bits)), pa.array(bits, mask=np.isnan(bits))
                yield pa.table([*columns, *measured], schema=CROSS_ENTROPY)

    def similarity(self, reference: str) -> Iterator[pa.Table]:
        references = self._read(reference, ["lexemes"], "code")
        # A task's reference is its first sample, which is the one that `index_in` finds.
        tasks = references["task_id"]
        ignored = most_frequent_ngrams(
            references["lexemes"].take(pc.index_in(tasks.unique(), tasks))
        )
        for model in self.code.authors[self.language]:
            if model != reference:
                answers = self._read(model, ["lexemes"], "code")
                paired = references.take(pc.index_in(answers["task_id"], tasks))
                measures = similarities(answers, paired, ignored)
                yield pa.table(
                    [*answers.select(_SAMPLE.names).columns, *measures.columns], schema=SIMILARITY
                )

    def _read(self, model: str, facts: list[str], *columns: str) -> pa.Table:
        """An author's samples, with these columns of `TOKENS` and these further `columns`."""
        rows = self.code.of(self.language, model, *_SAMPLE.names, "key", *columns)
        found = self.tokens.get(rows["key"].to_pylist()) if len(rows) else TOKENS.empty_table()
        found = found.select(facts).take(pc.index_in(rows["key"], found["key"]))
        return pa.table([*rows.columns, *found.columns], [*rows.column_names, *facts])
