"""Waits for a program's process, and kills it once it has had its time. `trial` calls this.

A program is charged for computing and for sleeping. It is not charged while it is stopped, while
the machine is suspended, or while it waits for a CPU, so none of these can make it fail.
"""

import os
import select
import signal
import socket
import time

from .messages import receive, send

# A program that times out with CPU time to spare may have met a stall that left no trace.
IDLE_TIMEOUT = "Timeout: still running after {:g} s"
CPU_TIMEOUT = f"{IDLE_TIMEOUT} of CPU time"
_SHORTEST_TICK, _LONGEST_TICK = 0.005, 0.1  # in seconds
_PROMPT_ANSWER_SECONDS = 0.5
# The kernel's letters for a thread that is ready to run, waiting for a disk, or stopped.
_NOT_ASLEEP = frozenset("RDTt")
_ENDED = "Z"


def wait(child: int, seconds: float, worker: socket.socket) -> int | str:
    """The child's wait status, or the error if it timed out."""
    elapsed, allowed, is_stopped = 0.0, seconds, False
    tick = min(max(seconds / 20, _SHORTEST_TICK), _LONGEST_TICK)
    while True:
        started = time.monotonic()
        signal.sigtimedwait([signal.SIGCHLD], tick)
        if not is_stopped:  # a tick overruns only if this process stalled too, which is not charged
            elapsed += min(time.monotonic() - started, tick)
        changed, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
        if changed:
            is_stopped = os.WIFSTOPPED(status)
            if not (is_stopped or os.WIFCONTINUED(status)):
                return status
        if time.clock_gettime(~child << 3 | 2) >= seconds:  # Linux's clock of the child's CPU time
            return _kill(child, CPU_TIMEOUT.format(seconds))
        if elapsed >= allowed:
            send(worker, {"overdue": child})  # the sandbox has no /proc, so the worker looks
            delay = _run_time_until_answer(child, worker, tick)
            answer = receive(worker)
            elapsed += delay
            allowed = max(allowed, seconds + answer["waited"])
            just_ended = _ENDED in answer["states"] and delay < _PROMPT_ANSWER_SECONDS
            if elapsed >= allowed and _NOT_ASLEEP.isdisjoint(answer["states"]) and not just_ended:
                return _kill(child, IDLE_TIMEOUT.format(seconds))


def _run_time_until_answer(child: int, worker: socket.socket, tick: float) -> float:
    """Keep the child's clock going while the worker is stopped, as it is by Ctrl-Z."""
    ended_or_stopped = os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT
    delay = 0.0
    while not select.select([worker], [], [], tick)[0]:
        if not os.waitid(os.P_PID, child, ended_or_stopped):
            delay += tick
    return delay


def _kill(child: int, error: str) -> str:
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return error
