"""The one process boundary: limits, restarts and the splitting of a failed batch.

Time is counted in CPU seconds by the kernel, so a busy machine changes no verdict.
"""

import json
import math
import resource
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from cqbench.errors import ToolError
from cqbench.scratch import Scratch
from cqbench.toolchain.pins import Environment

CPU_SECONDS = 30  # for one analyzer on one sample
MEMORY_BYTES = 1 << 30  # for one analyzer process
# Only a deadlock lasts this long without using up its CPU time.
_STALL_SECONDS = 1800
_START_CPU_SECONDS = 120
_BOOTSTRAP = (
    "import runpy, sys; sys.path.append(sys.argv.pop(1));"
    "runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class AnalysisError(Exception):
    """An analyzer could not finish. Its message is the reason on the sample's row."""


class CrashError(AnalysisError):
    """The process died, which may be no fault of the sample."""


class Supervisor:
    """Starts children in a private folder with an empty environment, and ends them all."""

    def __init__(self) -> None:
        self._scratch = Scratch()
        self.folder = self._scratch.path
        self._children: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def spawn(
        self, command: Sequence[object], variables: Mapping[str, str], **streams: Any
    ) -> subprocess.Popen[bytes]:
        private = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "LC_ALL": "C.UTF-8"}
        private["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # fewer page faults and TLB misses
        with self._lock:
            if self._closed:
                raise ToolError("The analyzers were shut down.")
            child = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env={**private, **variables},
                start_new_session=True,  # Ctrl-C is for the driver, and is no crash
                **streams,
            )
            self._children.add(child)
        _limit(child, resource.RLIMIT_CORE, 0)
        _limit(child, resource.RLIMIT_DATA, MEMORY_BYTES)
        return child

    def end(self, child: subprocess.Popen[bytes]) -> None:
        child.kill()
        child.wait()
        for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
            with suppress(OSError):
                pipe.close()
        with self._lock:
            self._children.discard(child)

    def run(
        self,
        command: Sequence[object],
        cpu_seconds: int = CPU_SECONDS,
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end. Being killed or running out of time is an error."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = self.spawn(command, variables or {}, **pipes)
        try:
            _limit(child, resource.RLIMIT_CPU, cpu_seconds)
            output = [
                text.decode(errors="replace") for text in child.communicate(None, _STALL_SECONDS)
            ]
        except subprocess.TimeoutExpired:
            raise CrashError("stalled") from None
        finally:
            self.end(child)
        if child.returncode < 0:
            raise _death(child.returncode)
        return subprocess.CompletedProcess(child.args, child.returncode, *output)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            children = list(self._children)
        for child in children:
            child.kill()
            child.wait()
        self._scratch.close()


class Server:
    """A warm analyzer: a script of `scripts/` that answers one JSON line with another."""

    def __init__(
        self,
        supervisor: Supervisor,
        environment: Environment,
        group: str,
        script: str,
        settings: Mapping[str, object],
    ) -> None:
        self._supervisor = supervisor
        self._script = script
        here = Path(__file__).parent
        self._command = [environment.python, "-S", "-c", _BOOTSTRAP, here, f"scripts.{script}"]
        self._variables = {"PYTHONPATH": str(environment.packages(group)), "PYTHONHASHSEED": "0"}
        self._settings = settings
        self._child: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> dict[str, Any] | AnalysisError:
        return _attempt(self._ask, request)

    def _ask(self, request: object) -> dict[str, Any]:
        reply = self._exchange(self._child or self._start(), request, CPU_SECONDS)
        if reply.get("restart"):
            self._stop()
        if "error" in reply:
            raise AnalysisError(reply["error"])
        return dict(reply["result"])

    def _start(self, tries: int = 2) -> subprocess.Popen[bytes]:
        log = self._supervisor.folder / f"{self._script}.log"
        with log.open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            self._child = child = self._supervisor.spawn(self._command, self._variables, **pipes)
        try:
            self._exchange(child, self._settings, _START_CPU_SECONDS)
        except AnalysisError as error:
            if tries > 1:
                return self._start(tries - 1)
            cause = log.read_text(errors="replace").strip()[-600:] or error
            raise ToolError(
                f"{self._script} did not start: {cause}\nRun `cqbench doctor`."
            ) from None
        return child

    def _exchange(self, child: subprocess.Popen[bytes], request: object, cpu_seconds: int) -> Any:
        assert child.stdin and child.stdout
        with suppress(OSError):  # a child that has died shows below
            spent = time.clock_gettime(~child.pid << 3 | 2)  # Linux's CPU clock for that process
            _limit(child, resource.RLIMIT_CPU, math.ceil(spent) + cpu_seconds)
            child.stdin.write(json.dumps(request).encode() + b"\n")
            child.stdin.flush()
        waiting = select.poll()
        waiting.register(child.stdout, select.POLLIN)
        line = child.stdout.readline() if waiting.poll(_STALL_SECONDS * 1000) else b""
        if line.endswith(b"\n"):
            return json.loads(line)
        self._stop()
        raise _death(child.returncode)

    def _stop(self) -> None:
        if self._child:
            self._supervisor.end(self._child)
            self._child = None


def in_batches(
    analyze: Callable[[Sequence[Item], int], Sequence[Outcome]], items: Sequence[Item]
) -> list[Outcome | AnalysisError]:
    """Call `analyze(items, cpu_seconds)`, halving a batch that fails until the culprit is alone.

    A batch never gets more time than one sample, so it cannot carry a sample past the limit.
    """
    if len(items) <= 1:
        return [_attempt(lambda item: analyze([item], CPU_SECONDS)[0], item) for item in items]
    try:
        return list(analyze(items, min(CPU_SECONDS, 4 + len(items) // 8)))
    except AnalysisError:
        half = len(items) // 2
        return in_batches(analyze, items[:half]) + in_batches(analyze, items[half:])


def _attempt(analyze: Callable[[Item], Outcome], item: Item) -> Outcome | AnalysisError:
    try:
        with suppress(CrashError):
            return analyze(item)
        return analyze(item)
    except AnalysisError as error:
        return error


def _limit(child: subprocess.Popen[bytes], kind: int, value: int) -> None:
    with suppress(ProcessLookupError):
        _, ceiling = resource.prlimit(child.pid, kind)
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.prlimit(child.pid, kind, (allowed, ceiling))


def _death(status: int) -> AnalysisError:
    if status == -signal.SIGXCPU:
        return AnalysisError(f"used more than {CPU_SECONDS} s of CPU time")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return CrashError(f"crashed or ran out of memory ({how})")
