"""Runs one program in a fork of the zygote that calls it, and says how the program ended."""

import builtins
import mmap
import os
import re
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, NamedTuple, NoReturn

from .confinement import FILE_BYTES
from .seeding import seed_program
from .timing import wait

KILLED = "Killed: the machine may have run out of memory"
LOW_ULIMIT = " (under this machine's low ulimit)"
_BEGUN, _PASSED, _RAISED = 1, 2, 3
_ERROR_CHARACTERS = 300
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")  # an address differs from run to run
# A program can signal nothing, so these come from outside or from an inherited `ulimit -t`.
_OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU)
# The ways in which a program fails when it meets a resource limit.
_LIMIT_ERRORS = ("MemoryError", "OSError", "ImportError", "RuntimeError", "OutputLimit", "Crashed")


class Setup(NamedTuple):
    """What a zygote prepares once, for all its programs."""

    confine: Callable[[], None]
    verdict: mmap.mmap  # a page shared with the program: a status byte, then the error's text
    has_full_limits: bool


def run(request: dict[str, Any], setup: Setup, worker: socket.socket) -> str | None:
    """The error, or None for a pass. A pass is read from the shared page, not an exit status."""
    error = _run(request, setup, worker)
    if error and not setup.has_full_limits and error.startswith(_LIMIT_ERRORS):
        return error + LOW_ULIMIT
    return error


def _run(request: dict[str, Any], setup: Setup, worker: socket.socket) -> str | None:
    verdict = setup.verdict
    verdict[:] = bytes(len(verdict))
    child = os.fork()
    if not child:
        _be_the_program(request, setup.confine, verdict, worker.fileno())
    status = wait(child, request["seconds"], worker)
    if isinstance(status, str):
        return status
    if not verdict[0]:
        raise OSError("a program could not be confined; does this kernel have seccomp filters?")
    if verdict[0] == _BEGUN:
        return _early_end(os.waitstatus_to_exitcode(status))
    return None if verdict[0] == _PASSED else verdict[1:].rstrip(b"\0").decode(errors="replace")


def _be_the_program(
    request: dict[str, Any], confine: Callable[[], None], verdict: mmap.mmap, private_fd: int
) -> NoReturn:
    leave = os._exit  # the program may rebind it
    try:
        os.close(private_fd)
        output = os.open(".", os.O_TMPFILE | os.O_WRONLY)
        os.dup2(output, 1)
        os.dup2(output, 2)
        seed_program()
        confine()
        verdict[0] = _BEGUN
        try:
            _execute(request["parts"], request["solution"])
            verdict[0] = _PASSED
        except BaseException as error:
            line = _describe(error).encode(errors="backslashreplace")
            verdict[: len(line) + 1] = bytes([_RAISED]) + line
    finally:
        leave(0)


def _execute(parts: list[str], solution: str | None) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    if solution is not None:
        vars(main)["solution"] = solution
    run_code = exec  # a part may rebind builtins
    for code in [compile(part, "<string>", "exec") for part in parts]:
        run_code(code, main.__dict__)


def _describe(error: BaseException) -> str:
    message = ""
    with suppress(BaseException):  # the program wrote `__str__`, so it may raise
        message = str(error).strip().partition("\n")[0][: 2 * _ERROR_CHARACTERS].strip()
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    return _ADDRESS.sub("0x...", f"{kind}: {message}" if message else kind)[:_ERROR_CHARACTERS]


def _early_end(code: int) -> str:
    if code == -signal.SIGXFSZ:
        return f"OutputLimit: printed, or wrote to one file, over {FILE_BYTES >> 20} MiB"
    if -code in _OUTSIDE_SIGNALS:
        return KILLED
    return f"Crashed: {signal.strsignal(-code)}" if code < 0 else f"Exited: with status {code}"
