"""`sweep --append`: adds staged samples to a stored model, for `storing`.

The views in `queries/scoring/appending/` decide which samples are new, and number them.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq

from cqbench.core.errors import InputError
from cqbench.core.faults import quoted
from cqbench.core.locations import Location
from cqbench.core.paths import QUERIES
from cqbench.core.terminal import counted
from cqbench.inputs import limits
from cqbench.inputs.models import free_label
from cqbench.inputs.sources import Source
from cqbench.scoring.manifest import ModelEntry
from cqbench.scoring.model_tables import Addition, joined
from cqbench.scoring.staging import STAGED, Staged, restage
from cqbench.scoring.tables import SAMPLES
from cqbench.store.database import Database, view_statements
from cqbench.store.manifest import table_file

_FILES = pa.schema(
    {
        "file": pa.string(),  # its path
        "label": pa.string(),  # its name among the model's inputs, if it adds a sample
        "same_bytes": pa.bool_(),  # as one of those inputs
        "same_name": pa.list_(pa.string()),  # the parts that came from a file of its name
    }
)
_STEPS = ("offered", "held", "repeats", "fresh", "superseded", "renumbered", "equal_answers")
_COMBINED = "SELECT *, is_new OR list_contains(?::VARCHAR[], language) AS to_score FROM combined"
_EDITED = """
FROM equal_answers JOIN files USING (file)
WHERE len(same_name) > 0 AND equal > possible / 2 ORDER BY file
"""
_SUMMARY = """
SELECT
    count(*) AS added,
    (SELECT count(*) FROM offered) - count(*) AS repeated,
    (SELECT coalesce(sum(equal), 0)::BIGINT FROM equal_answers) AS equal,
    coalesce(list(DISTINCT language), []) AS languages,
    coalesce(list(DISTINCT appended.file), []) AS parts,
    coalesce(max(samples_of_task) > ? OR max(new_sample) >= 2 ** 31, false) AS has_too_many,
    (SELECT count(*) FROM combined WHERE is_new) > 0 AS has_new_rows
FROM renumbered
"""


@dataclass(frozen=True)
class Extension:
    """What an append does to one stored model."""

    stored: ModelEntry
    added: int
    repeated: int
    equal: int  # of the added samples, those of another run with an answer that the store has
    languages: list[str]  # of the added samples
    inputs: dict[str, str]  # the files that added any
    to_score: Staged | None  # None if the model stays as it is
    kept: pc.Expression  # which of its stored rows stay

    @property
    def described(self) -> str:
        return (
            counted(self.added, "sample")
            + f", {self.equal:,} with the answer of an earlier run" * bool(self.equal)
            + f"; {self.repeated:,} that it has already count once" * bool(self.repeated)
        )

    def completed(self, scored: Addition, store: Location) -> Addition:
        """The newly scored rows together with the stored ones."""
        stored, entry = self.stored, scored.entry
        entry.languages = sorted({*stored.languages, *entry.languages})
        entry.language_digests = stored.language_digests | entry.language_digests
        entry.fingerprints = stored.fingerprints | entry.fingerprints
        entry.inputs = stored.inputs | self.inputs
        return Addition(entry, joined(scored, store, stored, self.kept))


def extend(
    store: Location, stored: ModelEntry, staged: Staged, scratch: Path, *, is_fresh: bool
) -> Extension:
    """Unless the stored verdicts are fresh, their samples are scored again with the new ones."""
    sources = staged.model.sources
    with _compared(store, stored, staged, scratch) as database:
        parts = database.query("SELECT DISTINCT appended.file FROM samples")[0].to_pylist()
        files = _files(list(sources.values()), stored, set(parts))
        database.register(files=pa.Table.from_pylist(files, _FILES))
        database.connection.execute(view_statements("scoring/appending"))
        for step in _STEPS:  # so that each is computed once
            database.override(**{step: database.query(f"FROM {step}")})
        if edited := database.rows(_EDITED):
            raise InputError(
                f"{sources[edited[0]['file']].file} has changed since {quoted(staged.name)} took a "
                f"file of that name, and {edited[0]['equal']:,} of its answers would count twice. "
                "If it was edited, sweep all the model's files with --overwrite. If it is another "
                "run, give the file another name."
            )
        [summary] = database.rows(_SUMMARY, [limits.SAMPLES_A_TASK])
        if summary.pop("has_too_many"):
            raise InputError(
                f"A task of {quoted(staged.name)} would have too many samples. The limit is "
                f"{limits.SAMPLES_A_TASK:,}, each with a number below {2**31:,}."
            )
        to_score, again = None, [] if is_fresh else staged.languages
        if summary.pop("has_new_rows") or again:
            rows = database.connection.sql(_COMBINED, params=[again])
            to_score = restage(staged, rows.to_arrow_reader(2000), scratch / "combined")
        superseded = database.query("SELECT task_id || ' ' || sample FROM superseded")[0]
    used = summary.pop("parts")
    inputs = {
        each["label"]: sources[each["file"]].sha256 for each in files if each["label"] in used
    }
    key = pc.binary_join_element_wise(pc.field("task_id"), pc.field("sample").cast("string"), " ")
    is_scored_again = pc.field("language").isin(pa.array(again, pa.string()))
    kept = ~key.isin(superseded.combine_chunks()) & ~is_scored_again
    return Extension(stored, **summary, inputs=inputs, to_score=to_score, kept=kept)


def _compared(store: Location, stored: ModelEntry, staged: Staged, scratch: Path) -> Database:
    """A database with the model's stored `samples` and its `staged` ones."""
    scratch.mkdir(parents=True)
    with pq.ParquetWriter(scratch / "staged", STAGED) as writer:
        for rows in staged.batches(staged.languages):
            writer.write_table(rows)
    file = store / table_file(stored.folder, "samples")
    samples = ds.dataset(file.path, SAMPLES, filesystem=file.filesystem)
    database = Database({"samples": samples, "staged": ds.dataset(scratch / "staged")})
    database.connection.execute((QUERIES / "scoring/appending.sql").read_text("utf-8"))
    return database


def _files(sources: list[Source], stored: ModelEntry, appended: set[str]) -> list[dict[str, Any]]:
    """The rows of the table `files`."""
    files: list[dict[str, Any]] = []
    for source in sources:
        namesake = re.compile(rf"{re.escape(source.label)}( \(\d+\))?")
        namesakes = filter(namesake.fullmatch, stored.inputs)
        taken = [*stored.inputs, *(each["label"] for each in files)]
        values = (
            source.file.path,
            free_label(source.label, taken),
            source.sha256 in stored.inputs.values(),
            [name if name in appended else "" for name in namesakes],
        )
        files.append(dict(zip(_FILES.names, values, strict=True)))
    return files
