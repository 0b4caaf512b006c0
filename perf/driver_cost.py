"""How many cores one driver can feed: `python -m perf.driver_cost`.

That is a worker's time for a sample, divided by the driver's. The driver's is taken while it feeds
real Ray actors that answer at once with facts found earlier, to keep it as busy as many would.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.engine.cache import Checkpoints
from cqbench.engine.driver import Inputs, compute
from cqbench.engine.jobs import Job, Resources
from cqbench.inputs.answers import Columns
from cqbench.inputs.sources import find_sources
from cqbench.languages.registry import LANGUAGES
from cqbench.scoring.analysis import Analysis
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from cqbench.scoring.staging import inputs_of, stage
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.install import ensure_all
from perf.measure import show, workspace
from perf.workload import MAPPINGS, OFFICIAL_SIZE, RULES, make, mix, write_benchmark

_ANALYZED = 900
_TO_WARM_UP = 40
_ACTORS = 2
_IN_A_SECOND = 85  # samples, by the costs that the engine expects


@dataclass(frozen=True)
class Replay(Job):
    """A job, and its own worker."""

    analysis: Analysis
    facts: dict[str, pa.Table]

    def start(self, *, overlap: bool = False) -> "Replay":
        return self

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        facts = self.facts[partition]
        rows = facts.take([number % len(facts) for number in range(len(shard))])
        column = rows.schema.get_field_index("key")
        return rows.set_column(column, rows.field(column), shard["key"])

    def close(self) -> None:
        """It has no child processes."""

    def environments(self, partitions: Iterable[str]) -> list[Environment]:
        return []

    def fingerprint(self, partition: str) -> str:
        """The real job's, so that it resumes from these checkpoints."""
        return self.analysis.fingerprint(partition)

    def seconds_each(self, partition: str) -> float:
        return self.analysis.seconds_each(partition)

    def warm_up_seconds(self, partition: str) -> float:
        return 0


def analyze(analysis: Analysis, inputs: Inputs) -> tuple[Replay, float]:
    """Real facts, and the seconds that one warm worker takes for a sample."""
    ensure_all(analysis.environments(LANGUAGES))
    worker, facts, seconds = analysis.start(), {}, 0.0
    try:
        for language, count in mix(_ANALYZED).items():
            rows = pa.concat_tables(inputs.read(language))
            worker.run(language, rows.slice(count, _TO_WARM_UP))
            started = time.perf_counter()
            facts[language] = worker.run(language, rows.slice(0, count))
            seconds += time.perf_counter() - started
    finally:
        worker.close()
    return Replay(analysis, facts), seconds / _ANALYZED


def feed(job: Replay, inputs: Inputs, shard_size: int | None, scratch: Path) -> float:
    """The driver's CPU seconds for a sample, in all its threads, from the first shard on."""
    starts = []

    def read(partition: str) -> Iterator[pa.Table]:
        starts.append(time.process_time())
        yield from inputs.read(partition)

    scratch.mkdir()
    resources = Resources(_ACTORS, "local", cache=False, shard_size=shard_size)
    checkpoints = Checkpoints(Location.of(scratch / "checkpoints"))
    compute(job, Inputs(inputs.keys, read), resources, checkpoints, scratch)
    return (time.process_time() - starts[0]) / sum(map(len, inputs.keys.values()))


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def main() -> None:
    with workspace() as folder:
        write_benchmark(folder, make(mix(OFFICIAL_SIZE)))
        benchmark = Benchmark.find(folder)
        judge = Judge(benchmark, Method(rules=RULES, mappings=MAPPINGS))
        sources = find_sources([folder / "predictions.jsonl"], Columns())

        started = time.perf_counter()
        models = stage(sources, benchmark, LANGUAGES, Columns(), folder / "staged")
        staging = (time.perf_counter() - started) / OFFICIAL_SIZE

        inputs = inputs_of(models)
        job, working = analyze(judge.analysis, inputs)
        show("a worker", microseconds(working))
        for shards, size in {"shards of one second": _IN_A_SECOND, "default shards": None}.items():
            feeding = feed(job, inputs, size, folder / shards)
            figure = f"{microseconds(feeding)}, so {working / feeding:,.0f} cores"
            show(f"the driver, {shards}", figure)

        started = time.perf_counter()  # this resumes from the last run, and fills the cache
        judge.score(
            models, Resources(), Checkpoints(Location.of(folder / shards / "checkpoints")), folder
        )
        show("staging, before the workers start", microseconds(staging))
        judging = (time.perf_counter() - started) / OFFICIAL_SIZE
        show("judging, after they end", microseconds(judging))


if __name__ == "__main__":
    import_module("perf.driver_cost").main()  # actors cannot unpickle a class of `__main__`
