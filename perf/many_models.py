"""How `cqbench sweep` grows from 15 to 60 models: `python -m perf.many_models`.

All code is in the cache, so no analysis hides the cost of comparing the models in pairs.
"""

import argparse
import os
import random
import shutil
from pathlib import Path

from cqbench.core.paths import BUNDLED
from perf.measure import seconds, show, workspace
from perf.workload import read_rows, write_rows

_STARTER = BUNDLED / "benchmark"
_FEW, _MANY = 15, 60


def write_benchmark(folder: Path, copies: int) -> None:
    """The starter, with each task this many times."""
    shutil.copytree(_STARTER / "rules", folder / "rules")
    for name in ("tasks.jsonl", "references.jsonl"):
        rows = read_rows(_STARTER / name)
        write_rows(
            folder / name,
            (row | {"task_id": f"{row['task_id']}-{n}"} for n in range(copies) for row in rows),
        )


def write_models(folder: Path, copies: int, samples: int) -> list[Path]:
    """Each answers with the starter's baselines, in proportions of its own."""
    baselines = [read_rows(file) for file in sorted(_STARTER.glob("baselines/*.jsonl"))]
    answers: dict[str, list[str]] = {}
    for row in (row for rows in baselines for row in rows):
        answers.setdefault(row["task_id"], []).append(row["code"])
    chance = random.Random(0)
    files = [folder / f"model-{number:02}.jsonl" for number in range(_MANY + 1)]
    for file in files:
        weights = [chance.random() for _ in baselines]
        rows = (
            {"task_id": f"{task}-{copy}", "code": code}
            for copy in range(copies)
            for task, codes in answers.items()
            for code in chance.choices(codes, weights[: len(codes)], k=samples)
        )
        write_rows(file, rows)
    return files


def measure(folder: Path, copies: int, samples: int) -> None:
    write_benchmark(folder / "benchmark", copies)
    files = write_models(folder / "models", copies, samples)
    case = f"{len(read_rows(folder / 'benchmark/tasks.jsonl')):,} tasks, {samples} a task"

    def sweep(models: list[Path], store: str) -> tuple[float, float]:
        before = os.times()
        wall = seconds(
            "sweep",
            *models,
            f"--benchmark={folder / 'benchmark'}",
            f"--rules={folder / 'benchmark/rules/semgrep.yaml'}",
            f"--store={folder / store}",
        )
        after = os.times()
        user = after.children_user - before.children_user
        return wall, user + after.children_system - before.children_system

    sweep(files[:_FEW], "to-fill-the-cache")
    few, many = sweep(files[:_FEW], "few"), sweep(files[:_MANY], "many")
    for work, (wall, cpu) in {
        f"{_FEW} models": few,
        f"{_MANY} models": many,
        f"one model added to {_FEW}": sweep(files[-1:], "few"),
        f"one model added to {_MANY}": sweep(files[-1:], "many"),
    }.items():
        show(f"{case}: {work}", f"{wall:.1f} s, {cpu:.1f} s of CPU")
    show(f"{case}: ratio (target 6)", f"{many[0] / few[0]:.1f}, {many[1] / few[1]:.1f} in CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, nargs="+", default=[1, 50], help="of the starter")
    parser.add_argument("--samples", type=int, nargs="+", default=[1, 5], help="for each task")
    options = parser.parse_args()
    with workspace() as scratch:
        for copies in options.copies:
            for samples in options.samples:
                measure(scratch / f"{copies}x{samples}", copies, samples)


if __name__ == "__main__":
    main()
