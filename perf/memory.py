"""Memory of a worker over a long run, and of the driver on a large one: `python -m perf.memory`."""

import argparse
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pyarrow as pa

from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from perf import workload
from perf.measure import COMMAND, show, workspace
from perf.workload import make, mix, write_benchmark

_ROUND = 2000
_POLL_SECONDS = 0.05


def resident_megabytes(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_info().rss
    return total >> 20


def worker(samples: int) -> None:
    """This process is the worker; its children are the analyzers."""
    running = Judge(Benchmark.find(workload.OFFICIAL), Method()).analysis.start()
    this, peaks = psutil.Process(), []

    def one_round(seed: int) -> None:
        for language, count in mix(_ROUND).items():
            codes = [sample.code for sample in make({language: count}, seed)]
            running.run(language, pa.table({"key": codes, "code": codes}))

    with ThreadPoolExecutor(1) as thread:
        for seed in range(samples // _ROUND):
            finished, peak = thread.submit(one_round, seed), 0
            while not finished.done():
                peak = max(peak, resident_megabytes([this, *this.children(recursive=True)]))
                time.sleep(_POLL_SECONDS)
            finished.result()
            peaks.append(peak)
    running.close()
    tenth = max(1, len(peaks) // 10)
    by_tenth = ", ".join(
        str(max(peaks[start : start + tenth])) for start in range(0, len(peaks), tenth)
    )
    show(f"a worker with its analyzers, peak MB in each tenth of {samples:,} samples", by_tenth)


def driver(samples: int) -> None:
    with workspace() as folder:
        flags = write_benchmark(folder, make(mix(samples)))
        with psutil.Popen(
            [*COMMAND, "evaluate", *flags, "--structural-only"], stdout=subprocess.DEVNULL
        ) as run:
            peak = 0
            while run.poll() is None:
                peak = max(peak, resident_megabytes([run]))
                time.sleep(_POLL_SECONDS)
        if run.returncode:
            raise SystemExit(run.returncode)
    show(f"the driver at {samples:,} samples, `--structural-only`", f"{peak} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worker", type=int, default=100_000, metavar="SAMPLES")
    parser.add_argument(
        "--driver", type=int, default=10 * workload.OFFICIAL_SIZE, metavar="SAMPLES"
    )
    sizes = parser.parse_args()
    if sizes.worker:
        worker(sizes.worker)
    if sizes.driver:
        driver(sizes.driver)
