"""The job that `suites` gives the workers: a solution, in a problem's frame, against tests."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from cqbench.core.digests import digest, source_digest
from cqbench.core.errors import ToolError
from cqbench.sandbox.sandbox import Program, Sandbox
from cqbench.sandbox.scripts.trial import KILLED
from cqbench.toolchain.pins import Environment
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
_IMPORTS = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., \t]+))", re.MULTILINE)
# The code that a cached result depends on.
_OWN_SOURCE = ("sandbox", "suites/trials.py", "suites/execution.py", "suites/frames.py")


def heavy_libraries(*texts: str) -> set[str]:
    """The environments that are installed, and seen, only for code that imports them."""
    suspects = (text for text in texts if any(name in text for name in _HEAVY))
    imported = ",".join(
        package or names for text in suspects for package, names in _IMPORTS.findall(text)
    )
    return {
        _HEAVY[name].name for name in re.findall(r"(?:^|,)\s*(\w+)", imported) if name in _HEAVY
    }


def _libraries(partition: str) -> list[Environment]:
    """A partition is a list of words, among them those of `heavy_libraries`."""
    return [LIBRARIES, *(each for each in (TENSORFLOW, PYTORCH) if each.name in partition.split())]


@dataclass(frozen=True)
class Trials:
    seconds_by_partition: Mapping[str, float]  # expected, for a row
    seaborn_data: Mapping[str, bytes]
    workers_without_ray = 16  # a worker's thread only waits for its sandbox

    def start(self, *, overlap: bool = False) -> "TrialWorker":
        return TrialWorker(self.seaborn_data)

    def environments(self, partitions: Iterable[str]) -> list[Environment]:
        return [SANDBOX, *_libraries(" ".join(partitions))]

    def fingerprint(self, partition: str) -> str:
        versions = [environment.versions for environment in self.environments([partition])]
        return digest(partition, versions, source_digest(*_OWN_SOURCE))[:20]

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
        # That verdict speaks of the machine as much as of the test, so it must not be cached.
        return {
            "key": trial["key"],
            "errors": errors,
            "failure": KILLED if KILLED in errors else None,
        }
