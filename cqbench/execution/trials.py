"""The job that a `Plan` gives the driver: run a solution on its tests, in a sandbox."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from errno import ENOSYS
from typing import Any

import pyarrow as pa

from cqbench.core.errors import ToolError
from cqbench.engine.jobs import Job
from cqbench.execution.imported_packages import imported_packages
from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.sandbox.scripts.timing import IDLE_TIMEOUT
from cqbench.sandbox.scripts.trial import KILLED, LOW_ULIMIT
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.suite_pins import LIBRARIES, PYTORCH, SANDBOX, SUITE_ENVIRONMENTS, TENSORFLOW

_TEXT = pa.string()
# Each test is the `Program` of the parts [before, setup, after, check].
TRIALS = pa.schema(
    {
        "key": _TEXT,
        "before": _TEXT,
        "after": _TEXT,
        "tests": pa.list_(pa.struct({"setup": _TEXT, "check": _TEXT})),
        "seconds": pa.float64(),
        "solution": _TEXT,
        "apart": pa.list_(_TEXT),
        "target": _TEXT,
        "seaborn_data": pa.list_(_TEXT),
    }
)
_OUTCOMES = pa.schema({"key": _TEXT, "errors": pa.list_(_TEXT), "failure": _TEXT})
_HEAVY = {"tensorflow": TENSORFLOW, "keras": TENSORFLOW, "torch": PYTORCH}
_SCIENTIFIC = (
    *("numpy", "pandas", "scipy", "sklearn", "matplotlib", "seaborn", "statsmodels"),
    *("xgboost", "gensim", "PIL", "dateutil", "pytz", "joblib"),
)
_NO_PROCESSES = f"OSError: [Errno {ENOSYS}]"
_IDLE_TIMEOUT = re.compile(IDLE_TIMEOUT.replace("{:g}", r"\S+"))


def heavy_libraries(*texts: str) -> set[str]:
    """The environments that are installed, and seen, only for code that imports them."""
    return {_HEAVY[name].name for name in _imported(_HEAVY, texts)}


def needed_libraries(*texts: str) -> set[str]:
    """The same, for code that is not taken to need DS-1000's libraries."""
    heavy = heavy_libraries(*texts)
    return heavy | {LIBRARIES.name} if heavy or _imported(_SCIENTIFIC, texts) else set()


def _imported(packages: Collection[str], texts: Iterable[str]) -> set[str]:
    suspects = (text for text in texts if any(name in text for name in packages))
    return {name for text in suspects for name in imported_packages(text) if name in packages}


def may_depend_on_machine(error: str | None) -> bool:
    """Whether a test's error may be the machine's doing, so that it must be tried again next time.

    That is a kill from outside, a timeout with CPU time to spare, too low a `ulimit`, or a kernel
    that lets the sandbox start no process.
    """
    if error is None:
        return False
    is_limited = error.endswith(LOW_ULIMIT) or error.startswith(_NO_PROCESSES)
    return error == KILLED or is_limited or bool(_IDLE_TIMEOUT.fullmatch(error))


def control_for(error: str) -> str:
    """A sample can feign such an error. This test meets it too only if the machine is at fault."""
    if error.startswith(_NO_PROCESSES):
        return "import subprocess, sys; subprocess.run([sys.executable, '-c', ''])"
    return "raise MemoryError" if error.endswith(LOW_ULIMIT) else "pass"


def _libraries(partition: str) -> list[Environment]:
    """A partition's name lists tags, which include the names of its environments."""
    return [each for each in SUITE_ENVIRONMENTS if each.name in partition.split()]


@dataclass(frozen=True)
class Trials(Job):
    seconds_by_partition: Mapping[str, float]  # expected, for a row
    seaborn_data: Mapping[str, bytes]
    sources = (
        *("sandbox", "execution"),
        *("scoring/task_tests.py", "suites/execution.py", "suites/frames.py"),  # they make its rows
    )
    workers_without_ray = 16  # a worker's thread only waits for its sandbox

    def start(self, *, overlap: bool = False) -> "TrialWorker":
        return TrialWorker(self.seaborn_data)

    def environments(self, partitions: Iterable[str]) -> list[Environment]:
        return _libraries(" ".join([SANDBOX.name, *partitions]))

    def seconds_each(self, partition: str) -> float:
        return self.seconds_by_partition[partition]

    def warm_up_seconds(self, partition: str) -> float:
        return 2.0 if any(each in _libraries(partition) for each in _HEAVY.values()) else 0.3


class TrialWorker:
    def __init__(self, seaborn_data: Mapping[str, bytes]) -> None:
        self._seaborn_data = seaborn_data
        self._sandbox: Sandbox | None = None
        self._libraries: list[Environment] = []
        self._closed = self._cancelled = False

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        if _libraries(partition) != self._libraries:
            if self._sandbox:
                self._sandbox.close()
            self._libraries = _libraries(partition)
            self._sandbox = Sandbox(self._libraries)
        return pa.Table.from_pylist(list(map(self._outcome, shard.to_pylist())), _OUTCOMES)

    def cancel(self, *, for_good: bool = False) -> None:
        """From another thread: make `run` raise, until `resume` or for good."""
        self._cancelled = True
        self._closed |= for_good
        if self._sandbox:
            self._sandbox.cancel(for_good=for_good)

    def resume(self) -> None:
        self._cancelled = False
        if self._sandbox:
            self._sandbox.resume()

    def close(self) -> None:
        self._closed = True
        if self._sandbox:
            self._sandbox.close()

    def _outcome(self, trial: dict[str, Any]) -> dict[str, object]:
        if self._closed or self._cancelled or not self._sandbox:
            raise ToolError("The sandbox was shut down.")
        self._sandbox.offer({name: self._seaborn_data[name] for name in trial["seaborn_data"]})
        errors = [
            self._sandbox.run(
                Program(
                    [trial["before"], test["setup"], trial["after"], test["check"]],
                    trial["seconds"],
                    trial["solution"],
                    trial["apart"],
                    trial["target"],
                )
            )
            for test in trial["tests"]
        ]
        # The driver never caches a row that has a `failure`.
        failure = next(filter(may_depend_on_machine, errors), None)
        return {"key": trial["key"], "errors": errors, "failure": failure}
