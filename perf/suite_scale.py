"""`suites` at the size of the public data set: `python -m perf.suite_scale DS1000`."""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import cqbench
from cqbench.core.locations import Location
from cqbench.inputs.models import ModelName
from cqbench.suites import layout
from cqbench.suites.problems import PROBLEMS_FILE, Problems
from perf.measure import COMMAND, seconds, show, workspace
from perf.memory import resident_megabytes
from perf.suite_speed import distinct, rollout, write, written_tests

_MODELS = [ModelName(f"model-{number}", (("temp", "0.6"),)) for number in range(3)]
_SAMPLES, _TESTS, _REPLY_CHARACTERS = 100, 9, 10_000
_KINDS = [f"{name}Error: a message" for name in "Assertion Name Value Type Key Index".split()]  # noqa: SIM905


def write_rollouts(root: Location, problems: Problems) -> None:
    """Every test is distinct, and the prose before it does not compress away."""
    pool = [test for own in written_tests(problems).values() for _, test in own]
    random = np.random.default_rng(0)
    schema = pa.schema({"instance_id": pa.int64(), "raw_text": pa.large_string()})
    for author in _MODELS:
        with (
            layout.DataSetFolder(root, layout.ROLLOUTS).file(author).create() as file,
            pq.ParquetWriter(file, schema) as out,
        ):
            rows = []
            for instance_id in problems.by_id:
                for _ in range(_SAMPLES):
                    drawn = random.integers(1 << 30, size=_TESTS).tolist()
                    tests = [distinct(pool[number % len(pool)], number) for number in drawn]
                    room = _REPLY_CHARACTERS - len(str(rollout(instance_id, tests)["raw_text"]))
                    rows.append(rollout(instance_id, tests, random.bytes(max(room, 0) // 2).hex()))
                if len(rows) >= 20_000:
                    out.write_table(pa.Table.from_pylist(rows, schema))
                    rows = []


def write_verdicts(root: Location, problems: Problems) -> None:
    random = np.random.default_rng(1)
    places = np.indices((len(problems.by_id), _SAMPLES, _TESTS)).reshape(3, -1)
    for author in _MODELS:
        passed = random.random(places.shape[1]) < random.random(len(problems.by_id))[places[0]]
        errors = pa.array(random.choice(_KINDS, len(passed)), mask=passed)
        keys = dict(zip(("instance_id", "sample", "test_idx"), places, strict=True))
        with layout.DataSetFolder(root, layout.VERDICTS).file(author).create() as file:
            pq.write_table(pa.table({**keys, "ref_pass": passed, "error": errors}), file)


def time_and_memory(*arguments: object) -> str:
    """The peak is that of the command with all its children."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, resident_megabytes([process, *process.children(recursive=True)]))
        time.sleep(0.1)
    if process.returncode:
        raise SystemExit(f"{arguments} failed")
    return f"{time.perf_counter() - started:.0f} s, {peak:,} MB"


def write_repeats(file: Path, problems: Problems) -> None:
    """As many tests as the data set has, but few distinct ones: it times the driver."""
    pool = [test for _, test in written_tests(problems)["Pandas"][:_TESTS]]
    ids = [id_ for id_, problem in problems.by_id.items() if problem.library == "Pandas"][:100]
    replies = [rollout(id_, pool) for id_ in ids]
    write(file, (row | {"model": m.tag} for m in _MODELS for row in replies for _ in range(1000)))


def main(folder: Path, problems: Problems) -> None:
    raw, parsed, store = (Location.of(folder / name) for name in ("raw", "parsed", "store"))
    write_rollouts(raw, problems)
    count = len(_MODELS) * len(problems.by_id) * _SAMPLES
    show(
        f"`parse`, {count:,} of 10 KB",
        time_and_memory("suites", "parse", raw, "--output-dir", parsed),
    )
    write_repeats(folder / "repeats.jsonl", problems)
    judge = (
        "faithfulness",
        folder / "repeats.jsonl",
        "--problems",
        problems.file,
        "--store",
        folder / "s",
    )
    show(f"`faithfulness`, {count * _TESTS:,} repeats", time_and_memory("suites", *judge))
    write_verdicts(parsed, problems)
    load = "suites", "import", parsed, "--problems", problems.file, "--store", store
    show(f"`import`, {count * _TESTS:,} verdicts", time_and_memory(*load))
    for view in ("suite_rates", "error_kinds"):
        taken, started = seconds("sql", "--store", store, f"FROM {view}"), time.perf_counter()
        with cqbench.open_store(store.path) as opened:
            opened.table(view)
        show(f"`{view}`", f"{taken:.1f} s; from Python {time.perf_counter() - started:.1f} s")
    show("`report`", f"{seconds('report', '--store', store, '--output-dir', folder / 'r'):.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ds1000", type=Path)
    with workspace() as scratch:
        main(scratch, Problems.find(parser.parse_args().ds1000 / PROBLEMS_FILE))
