"""Runs one program in a fork of this process, and says how it ended."""

import builtins
import mmap
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, NoReturn

from .confinement import FILE_BYTES
from .seeding import seed_program

KILLED = "Killed: the machine may have run out of memory"
_BEGUN, _PASSED, _RAISED = 1, 2, 3
_ERROR_CHARACTERS = 300
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")  # differs from run to run
_GLANCE_SECONDS = 0.25
_IDLE_SHARE = 0.05
_MOST_WALL_TIME = 3  # times the limit


def run(
    request: dict[str, Any], confine: Callable[[], None], slate: mmap.mmap, private_fd: int
) -> str | None:
    """The error, or None for a pass. The verdict is left on `slate`: no exit status is a pass."""
    slate[:] = bytes(len(slate))
    child = os.fork()
    if not child:
        _be_the_program(request, confine, slate, private_fd)
    status = _wait(child, request["seconds"])
    if status is None:
        return f"Timeout: still running after {request['seconds']:g} s"
    if not slate[0]:
        raise OSError("a program could not be confined; does this kernel have seccomp filters?")
    if slate[0] == _BEGUN:
        return _early_end(os.waitstatus_to_exitcode(status))
    return None if slate[0] == _PASSED else slate[1:].rstrip(b"\0").decode(errors="replace")


def _be_the_program(
    request: dict[str, Any], confine: Callable[[], None], slate: mmap.mmap, private_fd: int
) -> NoReturn:
    leave = os._exit
    try:
        os.close(private_fd)
        output = os.open(".", os.O_TMPFILE | os.O_WRONLY)
        os.dup2(output, 1)
        os.dup2(output, 2)
        seed_program()
        confine()
        slate[0] = _BEGUN
        try:
            _execute(request["parts"], request["solution"])
            slate[0] = _PASSED
        except BaseException as error:
            line = _describe(error).encode(errors="backslashreplace")
            slate[: len(line) + 1] = bytes([_RAISED]) + line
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
    with suppress(BaseException):  # `__str__` is the program's too
        message = str(error).strip().partition("\n")[0][: 2 * _ERROR_CHARACTERS].strip()
    kind = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__
    return _ADDRESS.sub("0x...", f"{kind}: {message}" if message else kind)[:_ERROR_CHARACTERS]


def _wait(child: int, seconds: float) -> int | None:
    """The wait status, or None after a timeout.

    On a busy machine, a program that is computing gets longer, to have `seconds` of CPU time.
    """
    patience, spent, last_call = seconds, None, time.monotonic() + _MOST_WALL_TIME * seconds
    while True:
        deadline = time.monotonic() + patience
        while signal.sigtimedwait([signal.SIGCHLD], max(deadline - time.monotonic(), 0)):
            ended, status = os.waitpid(child, os.WNOHANG)
            if ended:
                return status
        before, spent = spent, time.clock_gettime(~child << 3 | 2)  # Linux's clock for its CPU time
        is_idle = before is not None and spent - before < _IDLE_SHARE * patience
        if spent >= seconds or is_idle or time.monotonic() > last_call:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            return None
        patience = _GLANCE_SECONDS


def _early_end(code: int) -> str:
    if code == -signal.SIGXFSZ:
        return f"OutputLimit: printed, or wrote to one file, over {FILE_BYTES >> 20} MiB"
    if code == -signal.SIGKILL:
        return KILLED
    return f"Crashed: {signal.strsignal(-code)}" if code < 0 else f"Exited: with status {code}"
