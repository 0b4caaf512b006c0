"""The time and memory of `cqbench study`, and how they grow: `python -m perf.study_scale`.

Verdicts are drawn from those of 896 real samples. Every sample's code is distinct, so that each is
tokenized, and so are its continuous metrics, so that ranking them costs what it would.
"""

import argparse
import math
import resource
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from perf import store_scale, workload
from perf.measure import COMMAND, show, workspace
from perf.memory import resident_megabytes

_POLL_SECONDS = 0.2
_CONTINUOUS = ("halstead_volume", "halstead_difficulty", "halstead_effort", "maintainability_index")
_NUDGE = "(1 + hash(draws.model, draws.task_id) % 1000003 / 1e8)"


def _nudged(struct: str, suffix: str) -> str:
    fields = (f"{name}{suffix} := {struct}.{name}{suffix} * {_NUDGE}" for name in _CONTINUOUS)
    return f"if({struct} IS NULL, NULL, struct_update({struct}, {', '.join(fields)})) AS {struct}"


_OWN_COLUMNS = {
    "samples": """, md5(draws.model || draws.task_id) AS key,
        concat(code, chr(10), if(language = 'python', '# ', '// '), draws.model, draws.task_id)
            AS code""",
    "verdicts": f""", draws.position AS position,
        {_nudged("target_function", "")}, {_nudged("complexity", "_mean")}""",
}


def study(store: Path, output: Path) -> tuple[float, float, int]:
    """Seconds, CPU seconds, and the peak MB of the command with its workers, with no cache."""

    def cpu_seconds() -> float:
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    flags = f"--store={store}", f"--output-dir={output}", "--reference=checkpoint-00", "--no-cache"
    started, spent, peak = time.perf_counter(), cpu_seconds(), 0
    with psutil.Popen([*COMMAND, "study", *flags]) as command:
        while command.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, resident_megabytes([command, *command.children(recursive=True)]))
            time.sleep(_POLL_SECONDS)
    if command.returncode:
        sys.exit("The study failed.")
    return time.perf_counter() - started, cpu_seconds() - spent, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--authors", type=int, default=5)
    parser.add_argument("--tasks", type=int, nargs="+", default=[workload.OFFICIAL_SIZE])
    parser.add_argument("--stores", type=Path, help="keep the stores here, or use those that are")
    options = parser.parse_args()
    first_cost = None
    with workspace() as scratch:
        for tasks in options.tasks:
            name = f"{options.authors}x{tasks}"
            store = (options.stores or scratch / "stores") / name
            if not store.exists():
                store_scale.build(store, options.authors, tasks, scratch / name, _OWN_COLUMNS)
            taken, cpu, peak = study(store, scratch / "study")
            cost = cpu / (tasks * math.log(tasks))
            first_cost = first_cost or cost
            show(
                f"{options.authors} authors on {tasks:,} tasks",
                f"{taken:.0f} s, {cpu:.0f} CPU s, {peak:,} MB; CPU over n log n is "
                f"{cost / first_cost:.2f} of the first size's",
            )


if __name__ == "__main__":
    main()
