"""Runs every analyzer's process, with limits, restarts and the splitting of a failed batch.

Time is counted in CPU seconds by the kernel, so a busy machine changes no verdict.
"""

import json
import math
import os
import resource
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import Any, TypeVar

from cqbench.core.batches import batches_within
from cqbench.core.errors import ToolError
from cqbench.core.forks import finalize_here, fork_lock
from cqbench.core.paths import PACKAGE
from cqbench.core.scratch import Scratch
from cqbench.toolchain.environment import Environment

CPU_SECONDS = 30  # for one analyzer on one sample
MEMORY_BYTES = 1 << 30  # for one analyzer process
# Matches the failures that say more about the machine than about the sample.
BY_MACHINE = r"memory \((?:Killed|Terminated)\)|: stalled"
_STACK_BYTES = 8 << 20  # Linux's default, whatever the user's shell has set
_ROOM_BYTES = 4 << 20  # with less scratch space than this, a failure is blamed on the disk
# A child that takes this long without using up its CPU time is deadlocked.
_STALL_SECONDS = 1800
_SET_UP_CPU_SECONDS = 600
_BATCH_CHARACTERS = 40_000  # of requests to a server
# Huge pages, and a heap that is not given back to the system after every file.
_FEWER_PAGE_FAULTS = ":".join(
    f"glibc.malloc.{setting}"
    for setting in ("hugetlb=1", f"trim_threshold={64 << 20}", f"mmap_threshold={16 << 20}")
)
# This shell leads the children's process group. It kills the group when its input closes, which
# happens whenever this process ends, even by SIGKILL.
_GROUP_LEADER = ("/bin/sh", "-c", "read _; kill -KILL 0")
# A script sees cqbench's folder as an empty package named `scripts`. Its relative imports work,
# but cqbench and the libraries installed beside cqbench cannot be imported.
_BOOTSTRAP = (
    "import runpy, sys, types; root = sys.modules['scripts'] = types.ModuleType('scripts');"
    "root.__path__ = [sys.argv.pop(1)]; runpy.run_module(sys.argv.pop(1), run_name='__main__')"
)
# A fork in the middle of a spawn would inherit the new child's ends of its pipes, and keep them.
_SPAWNING = fork_lock()

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class AnalysisError(Exception):
    """An analyzer could not finish. Its message is the reason on the sample's row."""


class CrashError(AnalysisError):
    """The process died, which may be no fault of the sample."""


class OutOfTimeError(AnalysisError):
    """The process used up its CPU time."""


Reply = dict[str, Any] | AnalysisError


class Supervisor:
    """Starts children in a private folder with an empty environment, and ends them all."""

    def __init__(self, cpu_seconds: int = CPU_SECONDS) -> None:
        self.cpu_seconds = cpu_seconds
        self._scratch = Scratch()
        self.folder = self._scratch.path
        self._children: set[subprocess.Popen[bytes]] = set()
        self._busy: set[subprocess.Popen[bytes]] = set()  # those at work on samples
        self._cancelled = self._closed = False
        with _SPAWNING:
            self._leader = subprocess.Popen(
                _GROUP_LEADER, stdin=subprocess.PIPE, env={}, process_group=0
            )
        self._dismiss_leader = finalize_here(self, partial(_end, self._leader))

    def spawn(
        self, command: Sequence[object], variables: Mapping[str, str], **streams: Any
    ) -> subprocess.Popen[bytes]:
        private = {"HOME": str(self.folder), "TMPDIR": str(self.folder), "LC_ALL": "C.UTF-8"}
        private["GLIBC_TUNABLES"] = _FEWER_PAGE_FAULTS
        with _SPAWNING:
            self._require_open()
            child = subprocess.Popen(
                list(map(str, command)),
                cwd=self.folder,
                env={**private, **variables},
                process_group=self._leader.pid,  # Ctrl-C then reaches only the driver
                **streams,
            )
            self._children.add(child)
        _limit(child, resource.RLIMIT_CORE, 0)
        _limit(child, resource.RLIMIT_DATA, MEMORY_BYTES)
        _limit(child, resource.RLIMIT_STACK, _STACK_BYTES)
        return child

    def end(self, child: subprocess.Popen[bytes]) -> None:
        _end(child)
        with _SPAWNING:
            self._children.discard(child)

    def run(
        self,
        command: Sequence[object],
        cpu_seconds: int | None = None,
        variables: Mapping[str, str] | None = None,
    ) -> subprocess.CompletedProcess[str]:
        """Run a command to its end. Being killed or running out of time is an error.

        Without `cpu_seconds` it sets an analyzer up: it has ample time, and `cancel` spares it.
        """
        limit = cpu_seconds or _SET_UP_CPU_SECONDS
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        child = self.spawn(command, variables or {}, **pipes)
        try:
            _limit(child, resource.RLIMIT_CPU, limit)
            with self.at_work(child) if cpu_seconds else nullcontext():
                streams = child.communicate(None, _STALL_SECONDS)
        except subprocess.TimeoutExpired:
            raise CrashError("stalled") from None
        finally:
            self.end(child)
        if child.returncode < 0:
            raise _death(child.returncode, limit)
        output = (stream.decode(errors="replace") for stream in streams)
        return subprocess.CompletedProcess(child.args, child.returncode, *output)

    @contextmanager
    def at_work(self, child: subprocess.Popen[bytes]) -> Iterator[None]:
        """Marks the time in which `cancel` ends this child."""
        self._busy.add(child)
        try:
            self._require_wanted()
            yield
        finally:
            self._busy.discard(child)

    def cancel(self, *, for_good: bool = False) -> None:
        """From another thread: make the work on samples raise, until `resume` or for good.

        Until then, analyzers that are idle or starting live on. Otherwise a caller whose time limit
        is shorter than their start would never get an answer.
        """
        with _SPAWNING:
            self._cancelled = True
            self._closed |= for_good
            doomed = list(self._children if for_good else self._busy)
        for child in doomed:
            child.kill()

    def resume(self) -> None:
        self._cancelled = False

    def in_batches(
        self,
        analyze: Callable[[Sequence[Item], int], Sequence[Outcome]],
        items: Sequence[Item],
        seconds: Callable[[Item], float] = lambda _: 0,
    ) -> list[Outcome | AnalysisError]:
        """Call `analyze(items, cpu_seconds)`, halving a failed batch until the culprit is alone.

        A batch never gets more time than one sample, so it cannot carry a sample past the limit.
        `seconds` is ample time for an item that is larger than most.
        """
        if len(items) <= 1:
            return [self.attempt(lambda: analyze(items, self.cpu_seconds)[0])] if items else []
        ample = 4 + int(sum(max(1 / 8, seconds(item)) for item in items))
        try:
            return list(analyze(items, min(self.cpu_seconds, ample)))
        except AnalysisError:
            halves = items[: len(items) // 2], items[len(items) // 2 :]
            return [each for half in halves for each in self.in_batches(analyze, half, seconds)]

    def attempt(self, analyze: Callable[[], Outcome]) -> Outcome | AnalysisError:
        """Analyze one sample, and once more after a crash."""
        try:
            with suppress(CrashError):
                return analyze()
            return analyze()
        except AnalysisError as error:
            self.rule_out_own_faults()
            return error

    def rule_out_own_faults(self) -> None:
        """Stop the run if an analyzer may have failed for a full disk, or because we ended it."""
        self._require_wanted()
        try:
            with TemporaryFile(dir=self.folder) as probe:
                os.posix_fallocate(probe.fileno(), 0, _ROOM_BYTES)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.folder)) from None

    def close(self) -> None:
        self.cancel(for_good=True)
        for child in list(self._children):
            child.wait()
        self._dismiss_leader()
        self._scratch.close()

    def _require_open(self) -> None:
        if self._closed:
            raise ToolError("The analyzers were shut down.")

    def _require_wanted(self) -> None:
        self._require_open()
        if self._cancelled:
            raise ToolError("The analysis was cancelled.")


class Server:
    """A long-lived script that answers one JSON line with another.

    `script` is its module's name within cqbench, and `group` the PyPI packages that it can import.
    """

    def __init__(
        self,
        supervisor: Supervisor,
        environment: Environment,
        group: str,
        script: str,
        settings: Mapping[str, object],
    ) -> None:
        self._supervisor = supervisor
        self._script = script.rpartition(".")[2]
        self._command = [environment.python, "-S", "-c", _BOOTSTRAP, PACKAGE, f"scripts.{script}"]
        self._variables = {"PYTHONPATH": str(environment.packages(group)), "PYTHONHASHSEED": "0"}
        self._settings = settings
        self._idle: subprocess.Popen[bytes] | None = None

    def ask(self, request: object) -> Reply:
        return self.ask_each([request])[0]

    def ask_each(self, requests: Iterable[object]) -> list[Reply]:
        """Requests go many at a time, since each switch between two processes empties caches."""
        return [
            reply
            for batch in batches_within(_BATCH_CHARACTERS, map(json.dumps, requests), len)
            for reply in self._supervisor.in_batches(self._ask, batch, _ample_seconds)
        ]

    def _ask(self, requests: Sequence[str], cpu_seconds: int) -> list[Reply]:
        child = self._idle or self._start()
        with self._supervisor.at_work(child):
            # A child that still owes a reply is never asked again, so no reply can be another's.
            self._idle = None
            reply = self._exchange(child, f"[{','.join(requests)}]", cpu_seconds)
        if reply["restart"]:
            self._supervisor.end(child)
        else:
            self._idle = child
        if "error" in reply:
            # Earlier samples may have used up the memory, so this is retried like a crash.
            raise CrashError(reply["error"])
        if reply["restart"] and len(requests) > 1:
            # An analyzer that is short of memory may not raise, but take the code for invalid.
            raise CrashError("later samples had less memory than they would have alone")
        return [AnalysisError(each) if isinstance(each, str) else each for each in reply["results"]]

    def _start(self, tries: int = 2) -> subprocess.Popen[bytes]:
        log = self._supervisor.folder / f"{self._script}.log"
        with log.open("wb") as errors:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
            child = self._supervisor.spawn(self._command, self._variables, **pipes)
        try:
            self._exchange(child, json.dumps(self._settings), _SET_UP_CPU_SECONDS)
        except AnalysisError as error:
            if tries > 1:
                return self._start(tries - 1)
            self._supervisor.rule_out_own_faults()
            cause = log.read_text(errors="replace").strip()[-600:] or error
            raise ToolError(
                f"{self._script} did not start: {cause}\nRun `cqbench doctor`."
            ) from None
        self._idle = child
        return child

    def _exchange(self, child: subprocess.Popen[bytes], line: str, cpu_seconds: int) -> Any:
        assert child.stdin and child.stdout
        with suppress(OSError):  # if the child has died, reading its reply fails below
            spent = time.clock_gettime(~child.pid << 3 | 2)  # Linux's CPU clock for that process
            _limit(child, resource.RLIMIT_CPU, math.ceil(spent) + cpu_seconds)
            # The write is unbuffered, since a fork of this process could flush a buffer again.
            unsent = memoryview(f"{line}\n".encode())
            while unsent:
                unsent = unsent[os.write(child.stdin.fileno(), unsent) :]
        waiting = select.poll()
        waiting.register(child.stdout, select.POLLIN)
        reply = child.stdout.readline() if waiting.poll(_STALL_SECONDS * 1000) else b""
        if reply.endswith(b"\n"):
            return json.loads(reply)
        self._supervisor.end(child)
        raise _death(child.returncode, cpu_seconds)


def _ample_seconds(request: str) -> float:
    return len(request) / 2000


def _end(child: subprocess.Popen[bytes]) -> None:
    child.kill()
    child.wait()
    for pipe in filter(None, (child.stdin, child.stdout, child.stderr)):
        with suppress(OSError):
            pipe.close()


def _limit(child: subprocess.Popen[bytes], kind: int, value: int) -> None:
    with suppress(ProcessLookupError):
        _, ceiling = resource.prlimit(child.pid, kind)
        allowed = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
        resource.prlimit(child.pid, kind, (allowed, ceiling))


def _death(status: int, cpu_seconds: int) -> AnalysisError:
    if status == -signal.SIGXCPU:
        return OutOfTimeError(f"used more than {cpu_seconds} s of CPU time")
    how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
    return CrashError(f"crashed or ran out of memory ({how})")
