"""Questions and the report on a store of many models: `python -m perf.store_scale`."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb

from cqbench import Method, Store, open_store, sweep
from cqbench.core.locations import Location
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.manifest import ScoringSection
from cqbench.scoring.model_tables import Addition, ModelWriter
from cqbench.scoring.statistics import resample_pairs
from cqbench.scoring.storing import StoredModels
from cqbench.scoring.tables import PER_MODEL, RATES
from cqbench.store.transaction import transaction
from perf import workload
from perf.measure import COMMAND, seconds, show, workspace

_QUESTIONS = {"leaderboard": 2, "rates": 2, "comparisons": 10}  # with their targets, in seconds
# Later models draw more often from the samples with many findings, so that the models differ.
_DRAWS = """
WITH real AS (
    SELECT language, list(task_id ORDER BY defects_total + vulns_total, task_id) AS ids
    FROM verdicts GROUP BY language
)
SELECT
    $model AS model, task_id, position,
    ids[1 + floor(len(ids) * (hash($model || task_id) % 10007 / 10007) ** $skew)::INT] AS drawn
FROM large_tasks JOIN real USING (language)
"""
_OWN_COLUMNS = {
    # Each task brings names and shapes of its own, or every model would be filler of 896 samples.
    "verdicts": """, draws.position AS position,
        lexical_tokens || [name || draws.position FOR name IN ['a', 'b', 'c']] AS lexical_tokens,
        [(hash(mark, draws.position) % 100000)::INT FOR mark IN shape] AS shape"""
}
_DRAWN_ROWS = """
SELECT real.* REPLACE (draws.model AS model, draws.task_id AS task_id {own})
FROM draws JOIN {table} AS real ON real.task_id = drawn ORDER BY draws.position
"""
# A child's peak counts the memory of the process that forked it, so a small one goes between.
_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10)
"""


def score_real_samples(folder: Path) -> Store:
    """Each as a task of its own, since several answer the same one."""
    samples = []
    for number, sample in enumerate(workload.real_samples()):
        own = {"task_id": f"{sample.language}:{number}"}
        samples.append(replace(sample, task=sample.task | own, reference=sample.reference | own))
    workload.write_benchmark(folder, samples)
    return sweep(
        folder / "predictions.jsonl",
        benchmark=folder,
        store=folder / "store",
        method=Method(rules=workload.RULES, mappings=workload.MAPPINGS),
    )


def build(
    store: Path, models: int, tasks: int, scratch: Path, own: Mapping[str, str] = _OWN_COLUMNS
) -> None:
    """`own` has, by table, the further columns to replace in a drawn row."""
    workload.write_benchmark(scratch / "large", workload.make(workload.mix(tasks)))
    benchmark = Benchmark.find(scratch / "large")
    additions = {}
    with score_real_samples(scratch / "real") as real, real.connect() as database:
        [entry] = real.manifest.section(ScoringSection).models.values()
        database.register(large_tasks=benchmark.tasks)
        for number in range(models):
            model = f"checkpoint-{number:02}"
            skew = 1.1 - 0.6 * number / models
            database.register(draws=database.query(_DRAWS, {"model": model, "skew": skew}))
            with ModelWriter(scratch / model) as writer:
                for table in PER_MODEL:
                    rows = _DRAWN_ROWS.format(table=table, own=own.get(table, ""))
                    writer.write(**{table: database.query(rows)})
            additions[model] = Addition(entry.model_copy(), scratch / model)
    method = Method(rules=workload.RULES, mappings=workload.MAPPINGS)
    with transaction(Location.of(store)) as change, Judge(benchmark, method) as judge:
        StoredModels(change, benchmark, judge).commit(additions)


def from_python(store: Path, query: str) -> None:
    with open_store(store) as opened:
        opened.sql(query)


def from_stock_duckdb(store: Path, query: str) -> None:
    with chdir(store), duckdb.connect() as connection:
        connection.execute(Path("views.sql").read_text("utf-8"))
        connection.execute(query).fetchall()


def compare_afresh(store: Path) -> None:
    with open_store(store) as opened, opened.connect() as database:
        others = ", ".join(f"NULL::DOUBLE AS {r}" for r in RATES if r != "clean_strict_at_1")
        principal = opened.sql(f"SELECT * REPLACE ({others}) FROM task_rates")
        database.override(task_rates=principal)
        resample_pairs(database)


def timed(work: Callable[..., None], *arguments: object) -> str:
    started = time.perf_counter()
    work(*arguments)
    return f"{time.perf_counter() - started:.1f} s"


def measure(store: Path, report: Path) -> None:
    with open_store(store) as opened:
        for table in ("models", "tasks", "verdicts", "findings"):
            show(table, f"{opened.sql(f'SELECT count(*) FROM {table}')[0][0].as_py():,} rows")
    for view, target in _QUESTIONS.items():
        query, work = f"FROM {view}", f"`{view}` (target {target} s)"
        taken = seconds("sql", "--store", store, "--format", "csv", query)
        show(f"{work}, command line", f"{taken:.1f} s")
        show(f"{work}, Python", timed(from_python, store, query))
        show(f"{work}, stock DuckDB", timed(from_stock_duckdb, store, query))
    show("all pairs of the principal rate afresh (target 10 s)", timed(compare_afresh, store))
    command = [*COMMAND, "report", f"--store={store}", f"--output-dir={report}"]
    started = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-c", _PEAK_OF_CHILD, *command])
    show("the report (target 30 s)", f"{time.perf_counter() - started:.1f} s")
    show("its peak memory (target 2 GB)", f"{int(peak):,} MB")
    show("report.html (target 10 MB)", f"{(report / 'report.html').stat().st_size / 1e6:.1f} MB")


@contextmanager
def large_store(description: str | None) -> Iterator[tuple[Path, Path]]:
    """The store that the command line asks for, and a scratch folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--models", type=int, default=30)
    parser.add_argument("--tasks", type=int, default=workload.OFFICIAL_SIZE)
    parser.add_argument("--store", type=Path, help="keep the store here, or use the one that is")
    options = parser.parse_args()
    with workspace() as scratch:
        store = options.store or scratch / "store"
        if not store.exists():
            build(store, options.models, options.tasks, scratch)
        yield store, scratch


def main() -> None:
    with large_store(__doc__) as (store, scratch):
        measure(store, scratch / "report")


if __name__ == "__main__":
    main()
