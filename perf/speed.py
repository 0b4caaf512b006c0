"""The product beside both baselines, in one run: `python -m perf.speed [PART...]`."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cqbench
from cqbench.languages.registry import LANGUAGES
from perf import baselines, plain_tools, workload
from perf.measure import seconds, show, workspace
from perf.workload import make, mix, write_benchmark

_PER_TASK_SAMPLES = 12
_ALONE_SAMPLES = 4000
_SCALING_SAMPLES = 12_000


def whole(folder: Path, size: int) -> None:
    samples = make(mix(size), seed=11)
    flags = write_benchmark(folder, samples)
    ours = seconds("evaluate", *flags)
    show(f"{size:,} samples", f"{ours:.0f} s, {size / ours:.0f} a second")
    show("the same again, all cached", f"{seconds('evaluate', *flags):.1f} s")
    show("`--structural-only`", f"{seconds('evaluate', *flags, '--structural-only'):.1f} s")
    show("`validate-submission`", f"{seconds('validate-submission', flags[0], flags[2]):.2f} s")
    each = baselines.per_task(make(mix(_PER_TASK_SAMPLES), seed=12)) / _PER_TASK_SAMPLES
    show("against per task", f"{each * size / ours:.0f}x ({each:.1f} s a sample)")
    batched = baselines.batched(samples)
    show("against batched", f"{batched / ours:.2f}x ({batched:.0f} s)")


def languages(folder: Path, size: int) -> None:
    for language in LANGUAGES:
        samples = make({language: min(size, _ALONE_SAMPLES)}, seed=13)
        _against_batched(f"{len(samples):,} of {language} alone", folder, samples)


def small(folder: Path, _: int) -> None:
    published = workload.real_samples()[:600]
    _against_batched("the 600 published predictions", folder, published)
    flags = [*write_benchmark(folder, published), "--no-cache", "--address=local"]
    show("the same through Ray", f"{seconds('evaluate', *flags):.1f} s")
    runs = (write_benchmark(folder, make(mix(10), seed)) for seed in range(20, 25))
    show(
        "10 samples, median of 5",
        f"{statistics.median(seconds('evaluate', *flags) for flags in runs):.1f} s",
    )
    show("`--help`", f"{statistics.median(seconds('--help') for _ in range(5)):.2f} s")


def warm(folder: Path, _: int) -> None:
    samples = make(dict.fromkeys(LANGUAGES, 60), seed=14)
    write_benchmark(folder, samples)
    with cqbench.Evaluator(
        folder, cqbench.Method(rules=workload.RULES, mappings=workload.MAPPINGS)
    ) as evaluator:
        for language in LANGUAGES:
            times = []
            for sample in (sample for sample in samples if sample.language == language):
                started = time.perf_counter()
                evaluator.score(sample.task["task_id"], sample.code)
                times.append(time.perf_counter() - started)
            show(
                f"one {language} sample, warm, median",
                f"{statistics.median(times[10:]) * 1000:.0f} ms",
            )


def scaling(folder: Path, size: int) -> None:
    size = min(size, _SCALING_SAMPLES)
    flags = [*write_benchmark(folder, make(mix(size), seed=15)), "--no-cache"]
    one, two = (seconds("evaluate", *flags, f"--workers={workers}") for workers in (1, 2))
    show(f"one worker to two, {size:,} samples", f"{one / two:.2f}x ({one:.0f} s, {two:.0f} s)")


def _against_batched(work: str, folder: Path, samples: list[workload.Sample]) -> None:
    ours = seconds("evaluate", *write_benchmark(folder, samples), "--no-cache")
    batched = baselines.batched(samples)
    show(work, f"{batched / ours:.2f}x batched ({ours:.1f} s against {batched:.1f} s)")


def main() -> None:
    parts: dict[str, Callable[[Path, int], None]] = {
        part.__name__: part for part in (small, warm, whole, languages, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--size", type=int, default=workload.OFFICIAL_SIZE)
    arguments = parser.parse_args()
    plain_tools.commands()
    with workspace() as folder:
        # Installs the tools, derives the rules' routes and reads everything into the page cache.
        first = make(mix(6))
        seconds("evaluate", *write_benchmark(folder, first), "--no-cache")
        baselines.batched(first)
        for name in arguments.parts or parts:
            parts[name](folder, arguments.size)


if __name__ == "__main__":
    main()
