"""Times the commands on benchmarks at the official size: `python -m perf.benchmarks [TASKS]`."""

import subprocess
import sys
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle, islice
from pathlib import Path

from cqbench.benchmarks.release import CQBENCH
from cqbench.core.locations import Location
from cqbench.inputs.fetching import fetch
from perf.measure import COMMAND, seconds, show, workspace
from perf.workload import MAPPINGS, OFFICIAL, OFFICIAL_SIZE, RULES, Row, read_rows, write_rows

SOURCE_SIZE = 627_000
_REAL_TUPLES = 74
_ANALYZED_TUPLES = 300
_STREAMED_TUPLES = 10_000


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


def write_release(folder: Path, size: int) -> None:
    """The real rows, repeated under new ids, laid out like a checkout."""
    ids = [row["task_id"] for row in read_rows(OFFICIAL / "benchmark/tasks.jsonl")]
    ids = [f"{task_id}-{number}" for number, task_id in enumerate(islice(cycle(ids), size))]
    for source, pattern in (("benchmark", "**/*.jsonl"), ("audit", "baselines/*.jsonl")):
        for file in (OFFICIAL / source).glob(pattern):
            rows = zip(ids, cycle(read_rows(file)))
            # The code is of other tasks, so the digests that cover it are left out.
            write_rows(
                folder / "benchmark" / file.relative_to(OFFICIAL / source),
                (row | {"task_id": task_id, "content_sha256": None} for task_id, row in rows),
            )
    for file in (RULES, *MAPPINGS.glob("*/*.xlsx")):
        Location.of(folder / file.relative_to(OFFICIAL)).copy_from(file)


def time_fetch(folder: Path) -> str:
    root = Location.of(folder)
    digests = {file.relative_to(root): file.sha256() for file in root.files()}
    megabytes = sum((folder / name).stat().st_size for name in digests) / 1e6
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        started = time.perf_counter()
        fetch(f"http://127.0.0.1:{server.server_port}", CQBENCH._replace(digests=digests))
        elapsed = time.perf_counter() - started
        server.shutdown()
    return f"{elapsed:.1f} s for {megabytes:.0f} MB"


def time_audit() -> float:
    """It runs to its end, and then fails: these files are not the ones that the release pins."""
    started = time.perf_counter()
    command = [*COMMAND, "audit", "--benchmark", "cqbench-v1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if "1 failed check" not in done.stdout:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started


def time_build(folder: Path, count: int, *, distinct: bool) -> float:
    """The real tuples, repeated: with `distinct`, a comment makes each piece of code new."""

    def copy(number: int, row: Row) -> Row:
        mark = f"\n{'#' if row['language'] == 'python' else '//'} {number}" * distinct
        codes = {field: code + mark for field, code in row.items() if field.endswith("_code")}
        docstring = f"{row['docstring']} {number}"
        return {"id": number, "language": row["language"], "docstring": docstring, **codes}

    real = [
        row | {"language": file.stem.removesuffix("_dataset")}
        for file in sorted(OFFICIAL.glob("audit/source/*.jsonl"))
        for row in read_rows(file)
    ]
    file = folder / "tuples.jsonl"
    write_rows(file, (copy(n, real[n * 25 % len(real)]) for n in range(count)))
    flags = ["--rules", RULES, "--mappings", MAPPINGS, "--overwrite"]
    # This threshold keeps few of these hard tuples, as the official selection keeps few of its own.
    return seconds("build", file, "--output", folder / "built", "--threshold", 8, *flags)


def main(size: int) -> None:
    with workspace() as folder:
        write_release(folder / "release", size)
        show(f"`fetch` of {size:,} tasks from loopback, in process", time_fetch(folder / "release"))
        official = ["--benchmark", "cqbench-v1"]
        show("`audit`", f"{time_audit():.1f} s")
        few = ["--size", min(size, 1000), "--output", folder / "few"]
        show("`subset` of 1,000", f"{seconds('subset', *official, *few):.1f} s")
        requests = ["--model", "m", "--output", folder / "requests.jsonl"]
        show("`prompts`", f"{seconds('prompts', *official, *requests):.1f} s")

        # Differences between runs, so that the fixed cost of starting is not multiplied.
        base = _REAL_TUPLES
        analyzed = base + max(1, _ANALYZED_TUPLES * size // OFFICIAL_SIZE)
        streamed = base + max(1, _STREAMED_TUPLES * size // OFFICIAL_SIZE)
        cold = time_build(folder, base, distinct=False)
        analysis = (time_build(folder, analyzed, distinct=True) - cold) / (analyzed - base)
        cached = time_build(folder, base, distinct=False)
        streaming = (time_build(folder, streamed, distinct=False) - cached) / (streamed - base)
        show(f"`build`, {analyzed:,} distinct tuples", f"{1 / analysis:.1f} tuples/s once warm")
        show(f"`build`, {streamed:,} tuples of cached code", f"{1 / streaming:,.0f} tuples/s")
        show(
            f"`build`, {SOURCE_SIZE:,} tuples, extrapolated",
            f"{SOURCE_SIZE * analysis / 3600:.1f} h, of which streaming is "
            f"{SOURCE_SIZE * streaming / 60:.0f} min",
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else OFFICIAL_SIZE)
