"""A seeded sample of a benchmark, which is a benchmark itself."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path

import pyarrow as pa

from cqbench.benchmarks.folder import finish, new_benchmark
from cqbench.core.digests import digest
from cqbench.core.errors import InputError
from cqbench.core.faults import Faults
from cqbench.core.locations import Location, PathLike
from cqbench.inputs.records import json_line, read_records, rows_for_tasks
from cqbench.scoring.benchmark import Benchmark


def subset(
    benchmark: Benchmark, output: PathLike, size: int, seed: int, *, overwrite: bool = False
) -> None:
    if size > len(benchmark.tasks):
        raise InputError(
            f"{benchmark.tasks_file} has only {len(benchmark.tasks):,} tasks. Lower --size."
        )
    rules, mappings = benchmark.rulebook_files()
    with new_benchmark(output, overwrite=overwrite, inputs=[benchmark.tasks_file]) as folder:
        copy_tasks(benchmark, sample_ids(benchmark.tasks, size, seed), folder)
        fields = {
            "made_by": "cqbench subset",
            "threshold": benchmark.manifest().threshold,
            "tasks": size,
            "seed": seed,
            "parent": {"tasks": len(benchmark.tasks), "sha256": benchmark.tasks_file.sha256()},
        }
        finish(folder, rules, mappings, fields, official=benchmark.is_official)


def sample_ids(tasks: pa.Table, size: int, seed: int) -> list[str]:
    """In task order. Each language gets its share, and shares that out among its strata."""
    cells: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for task in tasks.select(["task_id", "language", "stratum"]).to_pylist():
        cells[task["language"]][task["stratum"]].append(task["task_id"])
    sizes = {language: sum(map(len, strata.values())) for language, strata in cells.items()}
    chosen: set[str] = set()
    for language, share in _apportion(size, sizes).items():
        strata = cells[language]
        for stratum, count in _apportion(share, {s: len(ids) for s, ids in strata.items()}).items():
            # Sorting by digest gives the same sample on every Python, whatever the file's order.
            chosen.update(sorted(strata[stratum], key=partial(digest, seed))[:count])
    return [task_id for task_id in tasks["task_id"].to_pylist() if task_id in chosen]


def copy_tasks(benchmark: Benchmark, task_ids: Collection[str], folder: Path) -> None:
    """Write these tasks with their references, baselines and results."""
    wanted, root = dict.fromkeys(task_ids), Location.of(folder)
    results = {f"results/{model}": file for model, file in benchmark.files_in("results").items()}
    complete = {"tasks": benchmark.tasks_file, "references": benchmark.references_file, **results}
    for name, file in complete.items():
        (root / f"{name}.jsonl").write_bytes(b"".join(rows_for_tasks(file, wanted)))
    faults = Faults()
    for model, file in benchmark.files_in("baselines").items():  # these may leave tasks out
        rows = (row for _, row in read_records(file, faults) if str(row.get("task_id")) in wanted)
        if lines := b"".join(map(json_line, rows)):
            (root / f"baselines/{model}.jsonl").write_bytes(lines)
    faults.check()


def _apportion(size: int, weights: dict[str, int]) -> dict[str, int]:
    """By largest remainder."""
    total = sum(weights.values())
    shares = {name: size * weight // total for name, weight in weights.items()}
    by_remainder = sorted(weights, key=lambda name: (-(size * weights[name] % total), name))
    for name in by_remainder[: size - sum(shares.values())]:
        shares[name] += 1
    return shares
