"""Each command of `cqbench store` on a store of many models: `python -m perf.store_care`."""

import shutil
from pathlib import Path

from cqbench import open_store
from perf import workload
from perf.measure import seconds, show
from perf.store_scale import large_store

_APPENDED = 100


def measure(original: Path, scratch: Path) -> None:
    """Changes only a copy. Each time is also given in units of `FROM leaderboard` on that store."""
    with open_store(original) as opened:
        models, tasks = opened.models, len(opened.table("tasks"))
    show("the store", f"{len(models)} models, {tasks:,} tasks")
    store = shutil.copytree(original, scratch / "copy")
    unit = seconds("sql", "--store", store, "FROM leaderboard")
    show("`sql 'FROM leaderboard'`", f"{unit:.1f} s")

    def timed(work: str, *arguments: object) -> None:
        taken = seconds(*arguments, "--store", store)
        show(work, f"{taken:.1f} s ({taken / unit:.1f} times that)")

    first, half = models[0], models[len(models) // 2 :]
    output = f"--output-dir={scratch / 'exported'}"
    timed("`list`", "store", "list")
    timed("`check`", "store", "check")
    timed("`export`, one model's results file", "store", "export", first, output)
    timed("`export --format parquet`, all models", "store", "export", "--format=parquet", output)
    timed("`remove`, one model", "store", "remove", first)
    timed("`merge`, one model", "store", "merge", original)
    timed(f"`remove`, {len(half)} models", "store", "remove", *half)
    timed(f"`merge`, {len(half)} models", "store", "merge", original)
    timed("`rename`", "store", "rename", first, "renamed")

    benchmark, more = scratch / "benchmark", scratch / "more.jsonl"
    workload.write_benchmark(benchmark, workload.make(workload.mix(tasks)))
    lines = (benchmark / "predictions.jsonl").read_bytes().splitlines(keepends=True)[:_APPENDED]
    more.write_bytes(b"".join(lines))
    method = f"--rules={workload.RULES}", f"--mappings={workload.MAPPINGS}"
    append = "sweep", f"renamed={more}", "--append", f"--benchmark={benchmark}", *method
    timed(f"`sweep --append`, {len(lines)} samples", *append)
    timed("`sweep --append`, the same file again", *append)


def main() -> None:
    with large_store(__doc__) as (store, scratch):
        measure(store, scratch)


if __name__ == "__main__":
    main()
