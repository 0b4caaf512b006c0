"""Checks all predictions and lays them out on the scratch disk, before any analysis starts."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from cqbench.core.digests import code_key
from cqbench.core.faults import Faults
from cqbench.engine.driver import Inputs
from cqbench.inputs.sources import Source
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.predictions import Columns, PredictionReader, Sample
from cqbench.store.parts import PartWriter

_MAX_MODELS = 500  # each holds a file open while staging
_READ_ROWS = 2000


@dataclass
class Staged:
    """One model's samples, with an empty one for each task that it left out."""

    model: str
    folder: Path
    languages: list[str]
    inputs: dict[str, str] = field(default_factory=dict)
    digest_sum: int = 0

    @property
    def content_digest(self) -> str:
        """Of all its samples in any language, whatever their order or file format."""
        return f"{self.digest_sum % (1 << 256):064x}"

    def batches(self, columns: list[str], rows: int = _READ_ROWS) -> Iterator[pa.Table]:
        with pq.ParquetFile(self.folder / "samples.parquet", pre_buffer=False) as file:
            for batch in file.iter_batches(rows, columns=columns):
                yield pa.Table.from_batches([batch])


def stage(
    sources: Sequence[Source],
    benchmark: Benchmark,
    languages: Collection[str],
    columns: Columns,
    scratch: Path,
    *,
    one_each: bool = False,
) -> dict[str, Staged]:
    faults = Faults()
    targets = benchmark.targets
    reader = PredictionReader(targets, columns, faults, one_each=one_each)
    staged: dict[str, Staged] = {}
    writers: dict[str, PartWriter] = {}
    answered: dict[str, bytearray] = defaultdict(lambda: bytearray(len(targets)))

    def write(sample: Sample) -> None:
        position, language, _ = targets[sample.task_id]
        if language in languages:
            answered[sample.model][position] = True
            key = code_key(language, sample.code)
            writers[sample.model].add({**sample._asdict(), "language": language, "key": key})

    with ExitStack() as open_files:

        def model_named(name: str, source: Source) -> Staged:
            if name not in staged:
                if len(staged) == _MAX_MODELS:
                    faults.add(
                        source.file,
                        f"more than {_MAX_MODELS} models",
                        "Name the model with NAME=PATH, or sweep fewer at a time.",
                    )
                    faults.check()
                staged[name] = Staged(name, scratch / str(len(staged)), sorted(languages))
                writers[name] = open_files.enter_context(PartWriter(staged[name].folder, "samples"))
            return staged[name]

        for source in sources:
            own = set()
            for sample in reader.read(source):
                model_named(sample.model, source).digest_sum += _digest(sample)
                own.add(sample.model)
                write(sample)
            if not own and not one_each:
                faults.add(
                    source.file, "no usable rows", "Leave the file out, or check what wrote it."
                )
            sha256 = source.file.sha256()
            for name in own or {source.model()}:
                model_named(name, source).inputs[source.label] = sha256
                writers[name].flush()
        faults.check()
        for name in staged:
            for task_id, target in targets.items():
                if not answered[name][target.position]:
                    write(Sample(name, task_id, 0, submitted=False, code=""))
            writers[name].flush()
    return staged


def inputs_of(models: Collection[Staged]) -> Inputs:
    keys: dict[str, set[str]] = defaultdict(set)
    for staged in models:
        for batch in staged.batches(["language", "key"]):
            for language, key in zip(*batch.to_pydict().values(), strict=True):
                keys[language].add(key)

    def read(language: str) -> Iterator[pa.Table]:
        for staged in models:
            for batch in staged.batches(["language", "key", "code"]):
                yield batch.filter(pc.equal(batch["language"], language)).drop_columns("language")

    return Inputs(keys, read)


def _digest(sample: Sample) -> int:
    text = "\0".join(map(str, sample[1:]))
    return int.from_bytes(hashlib.sha256(text.encode()).digest())
