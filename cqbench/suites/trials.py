"""The job that `execution` gives the driver: run a solution, in a problem's frame, on tests."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from cqbench.core.errors import ToolError
from cqbench.engine.jobs import Job
from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.sandbox.scripts.timing import IDLE_TIMEOUT
from cqbench.sandbox.scripts.trial import KILLED, LOW_ULIMIT
from cqbench.suites.imported_packages import imported_packages
from cqbench.toolchain.environment import Environment
from cqbench.toolchain.suite_pins import LIBRARIES, PYTORCH, SANDBOX, TENSORFLOW

_TEXT = pa.string()
# Each test is the program [before, setup, after, check].
TRIALS = pa.schema(
    {
        "key": _TEXT,
        "before": _TEXT,
        "after": _TEXT,
        "tests": pa.list_(pa.struct({"setup": _TEXT, "check": _TEXT})),
        "seconds": pa.float64(),
        "solution": _TEXT,
        "seaborn_data": pa.list_(_TEXT),
    }
)
_OUTCOMES = pa.schema({"key": _TEXT, "errors": pa.list_(_TEXT), "failure": _TEXT})
_HEAVY = {"tensorflow": TENSORFLOW, "keras": TENSORFLOW, "torch": PYTORCH}
_IDLE_TIMEOUT = re.compile(IDLE_TIMEOUT.replace("{:g}", r"\S+"))


def heavy_libraries(*texts: str) -> set[str]:
    """The environments that are installed, and seen, only for code that imports them."""
    suspects = (text for text in texts if any(name in text for name in _HEAVY))
    imported = {package for text in suspects for package in imported_packages(text)}
    return {environment.name for name, environment in _HEAVY.items() if name in imported}


def may_depend_on_machine(error: str | None) -> bool:
    """Whether a test's error may be the machine's doing, so that it must be tried again next time.

    That is a kill from outside, a timeout with CPU time to spare, or too low a `ulimit`.
    """
    if error is None:
        return False
    return error == KILLED or error.endswith(LOW_ULIMIT) or bool(_IDLE_TIMEOUT.fullmatch(error))


def _libraries(partition: str) -> list[Environment]:
    """A partition's name lists tags, which include the names from `heavy_libraries`."""
    return [LIBRARIES, *(each for each in (TENSORFLOW, PYTORCH) if each.name in partition.split())]


@dataclass(frozen=True)
class Trials(Job):
    seconds_by_partition: Mapping[str, float]  # expected, for a row
    seaborn_data: Mapping[str, bytes]
    sources = ("sandbox", "suites/trials.py", "suites/execution.py", "suites/frames.py")
    workers_without_ray = 16  # a worker's thread only waits for its sandbox

    def start(self, *, overlap: bool = False) -> "TrialWorker":
        return TrialWorker(self.seaborn_data)

    def environments(self, partitions: Iterable[str]) -> list[Environment]:
        return [SANDBOX, *_libraries(" ".join(partitions))]

    def seconds_each(self, partition: str) -> float:
        return self.seconds_by_partition[partition]

    def warm_up_seconds(self, partition: str) -> float:
        return 2.0 if len(_libraries(partition)) > 1 else 0.3


class TrialWorker:
    def __init__(self, seaborn_data: Mapping[str, bytes]) -> None:
        self._seaborn_data = seaborn_data
        self._sandbox: Sandbox | None = None
        self._libraries: list[Environment] = []
        self._closed = False

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        if _libraries(partition) != self._libraries:
            if self._sandbox:
                self._sandbox.close()
            self._libraries = _libraries(partition)
            self._sandbox = Sandbox(self._libraries)
        return pa.Table.from_pylist(list(map(self._outcome, shard.to_pylist())), _OUTCOMES)

    def close(self) -> None:
        self._closed = True
        if self._sandbox:
            self._sandbox.close()

    def _outcome(self, trial: dict[str, Any]) -> dict[str, object]:
        if self._closed or not self._sandbox:
            raise ToolError("The sandbox was shut down.")
        self._sandbox.offer({name: self._seaborn_data[name] for name in trial["seaborn_data"]})
        errors = [
            self._sandbox.run(
                Program(
                    [trial["before"], test["setup"], trial["after"], test["check"]],
                    trial["seconds"],
                    trial["solution"],
                )
            )
            for test in trial["tests"]
        ]
        # The driver never caches a row that has a `failure`.
        failure = next(filter(may_depend_on_machine, errors), None)
        return {"key": trial["key"], "errors": errors, "failure": failure}
