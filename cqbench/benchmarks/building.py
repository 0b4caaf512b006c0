"""Source tuples to a benchmark: stage them, analyze them, then select batch by batch."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.benchmarks.folder import finish, new_benchmark
from cqbench.benchmarks.selecting import Selection, Selector
from cqbench.benchmarks.task_files import TaskFiles
from cqbench.benchmarks.tuple_analysis import TupleAnalysis
from cqbench.benchmarks.tuples import SourceTuple
from cqbench.core.digests import code_key, digest
from cqbench.core.errors import InputError
from cqbench.core.locations import Location, PathLike
from cqbench.core.paths import STARTER
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import progress
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute
from cqbench.engine.jobs import Resources
from cqbench.inputs.records import Record
from cqbench.inputs.staging import Stage
from cqbench.scoring.benchmark import OFFICIAL, Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method

TUPLES_AT_ONCE = 2000
_STAGED = pa.schema(
    {
        **dict.fromkeys(("key", "task_id", "language", "source_id", "docstring"), pa.string()),
        "declaration": pa.string(),  # the code whose first function gives the signature
        "given": pa.string(),  # JSON: the fields that a problem with tests has of its own
        **dict.fromkeys(("authors", "codes"), pa.list_(pa.string())),
    }
)


def build(
    tuples: Iterable[SourceTuple],
    output: PathLike,
    selection: Selection,
    method: Method,
    resources: Resources,
    *,
    inputs: list[Location],
    origin: Record,
    overwrite: bool = False,
) -> Record:
    """Return the manifest's fields. `origin` joins them once all the tuples have been read."""
    if selection.version == OFFICIAL:
        raise InputError(f"{OFFICIAL} is the official benchmark's name. Choose another --name.")
    defaults = Benchmark.find(STARTER)
    rules, mappings = defaults.rulebook_files(method.rules, method.mappings)
    with (
        new_benchmark(output, overwrite=overwrite, inputs=inputs) as folder,
        Scratch() as scratch,
        ExitStack() as stack,
    ):
        checkpoints = Checkpoints.in_home(Location.of(output).path, scratch)
        staged = _StagedTuples(tuples, scratch / "tuples")
        judge = stack.enter_context(Judge(defaults, method, staged.keys.keys()))
        job = TupleAnalysis(judge.analysis, staged.codes / staged.count)
        results = compute(
            job, Inputs(staged.keys, staged.partition), resources, checkpoints, scratch
        )
        selector = Selector(judge, selection)
        with (
            closing(TaskFiles(folder, scratch / "models", judge)) as files,
            progress("Selecting", staged.count) as show,
        ):
            for batch in staged.batches():
                files.add(selector.select(batch, results.get(set(batch["key"].to_pylist()))))
                show(files.seen)
            counts = files.complete()
        fields = {
            "benchmark_version": selection.version,
            "made_by": "cqbench build",
            "protocol": judge.scoring.protocol,
            "keep_all": selection.keep_all,
            "threshold": selection.threshold,
            **counts,
            **origin,
        }
        finish(folder, rules, mappings, fields)
    checkpoints.release()
    return fields


class _StagedTuples:
    """All tuples on the scratch disk, so that every fault is known before the analysis starts."""

    def __init__(self, tuples: Iterable[SourceTuple], folder: Path) -> None:
        self._stage = Stage(folder, _STAGED)
        self.keys: dict[str, set[str]] = defaultdict(set)
        self.count = self.codes = 0
        for row in map(self._row, tuples):
            self._stage.add(None, row, sum(map(len, [*row["codes"], row["given"]])))
        if not self.count:
            raise InputError(
                "The source has no tuples and no documented functions. Check the path."
            )

    def batches(self, columns: list[str] | None = None) -> Iterator[pa.Table]:
        for rows in self._stage.batches([None], columns, TUPLES_AT_ONCE):
            yield from (rows.slice(n, TUPLES_AT_ONCE) for n in range(0, len(rows), TUPLES_AT_ONCE))

    def partition(self, language: str) -> Iterator[pa.Table]:
        for batch in self.batches(["language", "key", "codes", "declaration"]):
            yield batch.filter(pc.equal(batch["language"], language)).drop_columns("language")

    def _row(self, source: SourceTuple) -> Record:
        codes = list(source.codes.values())
        problem = source.problem
        declaration = problem.declaration if problem else codes[0]
        key = code_key(source.language, digest(codes, declaration))
        self.keys[source.language].add(key)
        self.count += 1
        self.codes += len(codes)
        named = {"key": key, "task_id": source.task_id, "authors": list(source.codes)}
        given = {"declaration": declaration, "given": json.dumps(problem.task if problem else {})}
        return source._asdict() | named | given | {"codes": codes}
