"""Checks all predictions and stages them by model and language, before any analysis starts."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from cqbench.core.digests import code_key
from cqbench.core.errors import InputError
from cqbench.engine.driver import Inputs
from cqbench.inputs.answers import Columns
from cqbench.inputs.groups import Group
from cqbench.inputs.models import Model
from cqbench.inputs.sources import Source
from cqbench.inputs.staging import Stage, with_texts
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.datasets import Dataset
from cqbench.scoring.predictions import Predictions, Sample
from cqbench.scoring.tables import SAMPLES

_ORIGIN = [pa.field("file", pa.string()), pa.field("numbered", pa.bool_())]
STAGED = pa.schema([*SAMPLES.remove(SAMPLES.get_field_index("model")), *_ORIGIN])


@dataclass
class Staged:
    """One model's samples, with an empty one for each of a benchmark's tasks that it left out."""

    model: Model
    languages: list[str]
    stage: Stage
    digest_sums: Counter[str]  # by language, also of those that are not to be scored
    baseline: str | None = None  # which of the benchmark's baselines it is, if any

    @property
    def name(self) -> str:
        return self.model.name

    def digest(self, languages: Collection[str] | None = None) -> str:
        """Of its samples in these languages, or in all, whatever their order or file format."""
        total = sum(self.digest_sums[language] for language in languages or self.digest_sums)
        return f"{total % (1 << 256):064x}"

    def batches(
        self, languages: Collection[str], columns: list[str] | None = None, rows: int = 2000
    ) -> Iterator[pa.Table]:
        keys = [(group, language) for language in languages for group in self.model.groups]
        return self.stage.batches(keys, columns, rows)

    def samples(self, rows: int) -> Iterator[pa.Table]:
        """Batches of the table `samples`."""
        return (
            with_texts(own, model=self.name) for own in self.batches(self.languages, None, rows)
        )


def stage(
    sources: Sequence[Source],
    benchmark: Benchmark,
    languages: Collection[str],
    columns: Columns,
    scratch: Path,
    *,
    one_each: bool = False,
    quiet: bool = False,
) -> list[Staged]:
    targets = benchmark.targets
    rows = Stage(scratch, STAGED)
    sums: dict[Group, Counter[str]] = defaultdict(Counter)
    present: dict[Group, set[str]] = defaultdict(set)

    def add(group: Group, sample: Sample, **columns: object) -> None:
        if (language := targets[sample.task_id].language) in languages:
            _add(rows, group, sample, language, **columns)

    predictions = Predictions(sources, targets, columns, benchmark.tasks_file, one_each=one_each)
    for group, sample in predictions:
        sums[group][targets[sample.task_id].language] += _digest(sample)
        present[group].add(sample.task_id)
        add(group, sample)
    if not quiet:
        predictions.reader.tell_what_was_read()
    staged = []
    for model in predictions.reader.models:
        answered = set().union(*(present.pop(group, ()) for group in model.groups))
        for task_id in (task_id for task_id in targets if task_id not in answered):
            add(
                model.groups[0],
                Sample(task_id, 0, submitted=False, code=""),
                left_out=True,
                run_mark="",
            )
        total = sum((sums[group] for group in model.groups), Counter[str]())
        staged.append(Staged(model, sorted(languages), rows, total))
    return staged


def stage_dataset(
    sources: Sequence[Source], languages: Collection[str], columns: Columns, scratch: Path
) -> list[Staged]:
    """Without a benchmark, a model has just the tasks that its rows have."""
    rows = Stage(scratch, STAGED)
    sums: dict[Group, Counter[str]] = defaultdict(Counter)
    dataset = Dataset(sources, languages, columns)
    for group, sample, language, extra in dataset:
        sums[group][language] += _digest(sample, language, extra)
        if language in languages:
            _add(rows, group, sample, language, extra=extra)
    dataset.reader.tell_what_was_read()
    staged = []
    for model in dataset.reader.models:
        total = sum((sums[group] for group in model.groups), Counter[str]())
        if not total.keys().isdisjoint(languages):
            staged.append(Staged(model, sorted(languages), rows, total))
    if not staged:
        raise InputError(f"No row is in {' or '.join(sorted(languages))}. Check --language.")
    return staged


def restage(staged: Staged, batches: Iterable[pa.RecordBatch], scratch: Path) -> Staged:
    """The model with these rows of `samples` as its content, and those marked `to_score` staged."""
    rows, sums = Stage(scratch, STAGED), Counter[str]()
    for row in (row for batch in batches for row in batch.to_pylist(maps_as_pydicts="strict")):
        sample, language = Sample(*map(row.pop, Sample._fields)), row.pop("language")
        if not row["left_out"]:
            sums[language] += _digest(sample, language, row["extra"])
        if row["to_score"]:
            _add(rows, staged.model.groups[0], sample, language, **row)
    return replace(staged, stage=rows, digest_sums=sums)


def inputs_of(models: Collection[Staged]) -> Inputs:
    keys: dict[str, set[str]] = defaultdict(set)
    for staged in models:
        for language in staged.languages:
            for batch in staged.batches([language], ["key"]):
                keys[language].update(batch["key"].to_pylist())

    def read(language: str) -> Iterator[pa.Table]:
        for staged in models:
            yield from staged.batches([language], ["key", "code"])

    return Inputs(keys, read)


def _add(rows: Stage, group: Group, sample: Sample, language: str, **columns: Any) -> None:
    key = code_key(language, sample.code)
    row = sample._asdict() | group.origin._asdict()
    row |= {"language": language, "key": key, "left_out": False, **columns}
    texts = sample.code, sample.raw_text or "", *(row.get("extra") or {}).values()
    rows.add((group, language), row, sum(map(len, texts)))


def _digest(sample: Sample, language: str = "", extra: dict[str, str] | None = None) -> int:
    """Only a row that answers no benchmark has `extra`, and a language of its own."""
    values = sample if extra is None else (*sample, language, sorted(extra.items()))
    return int.from_bytes(hashlib.sha256("\0".join(map(str, values)).encode()).digest())
