"""Runs one program in forks of the zygote that calls it, and says how the program ended.

The zygote never reads a program or its error. A later solution is a copy of the zygote, and could
find expected values, or another model's answer, in memory that was freed.
"""

import builtins
import marshal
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

from .apart import be_the_solution, run_tests
from .bridge import Bridge
from .confinement import FILE_BYTES
from .processes import Group
from .seeding import seed_program
from .timing import wait

KILLED = "Killed: the machine may have run out of memory"
LOW_ULIMIT = " (under this machine's low ulimit)"
_BEGUN, _PASSED, _RAISED = 1, 2, 3
_ERROR_CHARACTERS = 300
_ADDRESS = re.compile(r"0x[0-9a-f]{8,}")  # an address differs from run to run
# These come from outside or from an inherited `ulimit -t`, unless the program signals itself.
_OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGXCPU)
# The ways in which a program fails when it meets a resource limit.
_LIMIT_ERRORS = ("MemoryError", "OSError", "ImportError", "RuntimeError", "OutputLimit", "Crashed")
_leave = os._exit  # the program may rebind it


class Setup(NamedTuple):
    """What a zygote prepares once, for all its programs."""

    confine: Callable[[bool], int | None]
    verdict: mmap.mmap  # a page shared with the tests: a status byte, then the error's text
    program_file: int  # where the worker puts each program
    changes: int  # from `watch_children`


def run(request: dict[str, Any], setup: Setup, worker: socket.socket) -> str:
    """How the processes ended. That is the error if the verdict's page has none, and no pass."""
    setup.verdict[:] = bytes(len(setup.verdict))
    ours, theirs = socket.socketpair()
    to_tests, to_solution = socket.socketpair() if request["is_apart"] else (None, None)

    def start(work: Callable[[], None], *unneeded: socket.socket | None) -> int:
        if child := os.fork():
            return child
        try:
            for channel in filter(None, (worker, ours, *unneeded)):
                channel.close()
            os.close(setup.changes)
            work()
        finally:
            _leave(0)

    if to_tests and to_solution:
        leader = start(lambda: _be_the_solution(setup, theirs, to_tests), to_solution)
        tests = start(lambda: _be_the_tests(request, setup, None, to_solution), theirs, to_tests)
        children = [tests, leader]
    else:
        leader = start(lambda: _be_the_tests(request, setup, theirs, None))
        children = [leader]
    for channel in filter(None, (theirs, to_tests, to_solution)):
        channel.close()
    with ours:
        group = Group(leader, next(iter(socket.recv_fds(ours, 1, 1)[1]), None))
    status = wait(children, group, request["seconds"], setup.changes, worker)
    for child in children:
        os.kill(child, signal.SIGKILL)
    for child in children:
        os.waitpid(child, 0)
    group.end()
    return status if isinstance(status, str) else _early_end(os.waitstatus_to_exitcode(status))


def error_of(verdict: bytes, ending: str, *, has_full_limits: bool) -> str | None:
    """None for a pass, which is read from the shared page and never from an exit status."""
    if ending.startswith("Timeout"):  # it may have gone on to the end while the worker was stopped
        return ending
    if verdict[0] == _PASSED:
        return None
    if not verdict[0] and ending.startswith("Exited"):
        raise OSError("a program could not be confined; does this kernel have seccomp filters?")
    is_raised = verdict[0] == _RAISED
    error = verdict[1:].rstrip(b"\0").decode(errors="replace") if is_raised else ending
    return error + LOW_ULIMIT if not has_full_limits and error.startswith(_LIMIT_ERRORS) else error


def _confine(setup: Setup, zygote: socket.socket | None) -> None:
    """With `zygote`, the process leads a group, and may ask to start others in it."""
    os.close(setup.program_file)
    output = os.open(".", os.O_TMPFILE | os.O_WRONLY)
    os.dup2(output, 1)
    os.dup2(output, 2)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    seed_program()
    os.setpgid(0, 0)
    listener = setup.confine(zygote is not None)
    if zygote:
        if listener is not None:
            socket.send_fds(zygote, [b"."], [listener])
            os.close(listener)
        zygote.close()


def _new_module(name: str) -> ModuleType:
    module = sys.modules[name] = sys.modules["__main__"] = ModuleType(name)
    vars(module)["__builtins__"] = builtins
    return module


def _be_the_solution(setup: Setup, zygote: socket.socket, tests: socket.socket) -> None:
    setup.verdict.close()
    _confine(setup, zygote)
    module = _new_module("solution")
    be_the_solution(Bridge(tests, vars(module), lambda _: _leave(1), guarded=False), module)


def _be_the_tests(
    request: dict[str, Any],
    setup: Setup,
    zygote: socket.socket | None,
    solution: socket.socket | None,
) -> None:
    verdict, own_pid, find_pid = setup.verdict, os.getpid(), os.getpid

    def end(error: str | None) -> NoReturn:
        if find_pid() == own_pid:  # a fork of the program has no say
            verdict.seek(1)
            verdict.write((error or "").encode(errors="backslashreplace"))
            verdict[0] = _RAISED if error else _PASSED
        _leave(0)

    def give_up(error: str | None) -> NoReturn:
        while not error:  # the zygote will see how the solution ended, and then kill this process
            signal.pause()
        end(error[:_ERROR_CHARACTERS])

    program = marshal.loads(os.pread(setup.program_file, request["size"], 0))
    _confine(setup, zygote)
    verdict[0] = _BEGUN
    namespace = vars(_new_module("__main__"))
    if program["solution"] is not None:
        namespace["solution"] = program["solution"]
    try:
        if solution:
            run_tests(Bridge(solution, namespace, give_up, guarded=True), namespace, program)
        else:
            run_code = exec  # a part may rebind builtins
            for code in [compile(part, "<string>", "exec") for part in program["parts"]]:
                run_code(code, namespace)
    except BaseException as error:
        end(_describe(error) or "Error")
    end(None)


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
