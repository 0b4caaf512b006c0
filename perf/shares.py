"""Where one warm worker's time goes: `python -m perf.shares`."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from cqbench.runtime.supervisor import Server, Supervisor
from cqbench.scoring.benchmark import Benchmark
from cqbench.scoring.judging import Judge
from cqbench.scoring.method import Method
from perf import workload
from perf.measure import show

_SAMPLES = 3600  # three or four turns through the real samples, after one to warm up


def main() -> None:
    spent: Counter[str] = Counter()

    def timed(call: Callable[..., Any], name_of: Callable[..., str]) -> Callable[..., Any]:
        def run(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter()
            result = call(*arguments, **options)
            spent[name_of(*arguments)] += time.perf_counter() - started  # type: ignore[assignment]
            return result

        return run

    worker = Judge(Benchmark.find(workload.OFFICIAL), Method()).analysis.start()

    def analyze(counts: dict[str, int], seed: int) -> float:
        shards = {
            name: [each.code for each in workload.make({name: n}, seed)]
            for name, n in counts.items()
        }
        started = time.perf_counter()
        for language, codes in shards.items():
            worker.run(language, pa.table({"key": codes, "code": codes}))
        return time.perf_counter() - started

    analyze({"python": 300, "java": 600, "c": 10}, seed=1)
    with (
        patch.object(Server, "_ask", timed(Server._ask, lambda server, *_: server._script)),
        patch.object(
            Supervisor, "run", timed(Supervisor.run, lambda _, command, *__: command[0].name)
        ),
    ):
        total = analyze(workload.mix(_SAMPLES), seed=2)
    worker.close()
    for name, seconds in [*spent.most_common(), ("the worker itself", total - spent.total())]:
        show(name, f"{seconds / total:.0%}, {seconds / _SAMPLES * 1000:.2f} ms a sample")


if __name__ == "__main__":
    main()
