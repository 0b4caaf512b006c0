"""The share of scoring that goes on samples' shapes: `python -m perf.shape_cost`."""

import argparse
import time
from dataclasses import replace

import pyarrow as pa

from cqbench.scoring.analysis import Analysis
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from perf import workload
from perf.measure import show


def least_seconds(analysis: Analysis, samples: int, turns: int) -> float:
    """Of a warm worker. The first turn warms it up."""
    worker, taken = analysis.start(), []
    for seed in range(turns + 1):
        shards = {
            language: [each.code for each in workload.make({language: count}, seed)]
            for language, count in workload.mix(samples).items()
        }
        started = time.perf_counter()
        for language, codes in shards.items():
            worker.run(language, pa.table({"key": codes, "code": codes}))
        taken.append(time.perf_counter() - started)
    worker.close()
    return min(taken[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=900)
    samples = parser.parse_args().samples
    whole = Judge(Benchmark.find(workload.OFFICIAL), Method()).analysis
    # Without the analyzers, whose noise would drown the difference.
    structure = replace(whole, structural_only=True)
    shapeless = replace(structure, protocol=replace(whole.protocol, records_shapes=False))
    cost = least_seconds(structure, samples, 5) - least_seconds(shapeless, samples, 5)
    share = cost / least_seconds(whole, samples, 1)
    show("shapes (target 1.5%)", f"{share:.1%} of scoring, {cost / samples * 1e6:.0f} µs a sample")


if __name__ == "__main__":
    main()
