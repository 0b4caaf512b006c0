"""Waits for a program's processes, and says when they have had their time. `trial` calls this.

A program is charged for computing and for sleeping. It is not charged while it is stopped, while
the machine is suspended, or while it waits for a CPU, so none of these can make it fail.
"""

import ctypes
import os
import select
import signal
import socket
import struct
import time

from .confinement import MEMORY_BYTES
from .messages import receive, send
from .processes import Group

# A program that times out with CPU time to spare may have met a stall that left no trace.
IDLE_TIMEOUT = "Timeout: still running after {:g} s"
CPU_TIMEOUT = f"{IDLE_TIMEOUT} of CPU time"
_MOST_THREADS = 2048
_TOO_LARGE = (
    f"MemoryError: its processes together had over {MEMORY_BYTES >> 30} GiB, or over "
    f"{_MOST_THREADS} threads"
)
_SHORTEST_TICK, _LONGEST_TICK = 0.005, 0.1  # in seconds
_PROMPT_ANSWER_SECONDS = 0.5
# The kernel's letters for a thread that is ready to run, waiting for a disk, or stopped.
_NOT_ASLEEP = frozenset("RDTt")


def watch_children() -> int:
    """A descriptor that can be read once a child of the reader has ended, stopped or gone on."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
    mask = struct.pack("Q120x", 1 << signal.SIGCHLD - 1)
    return int(ctypes.CDLL(None).signalfd(-1, mask, os.O_NONBLOCK))


def wait(
    children: list[int], group: Group, seconds: float, changes: int, worker: socket.socket
) -> int | str:
    """The wait status of the first child to end, which leaves the list; or the limit's error."""
    elapsed, allowed, stopped = 0.0, seconds, set[int]()
    tick = min(max(seconds / 20, _SHORTEST_TICK), _LONGEST_TICK)
    spent_by_others: dict[int, float] = {}
    next_look = 0.0
    while True:
        started = time.monotonic()
        _pause(tick, changes, group)
        if not stopped:  # a tick overruns only if this process stalled too, which is not charged
            elapsed += min(time.monotonic() - started, tick)
        for child in children:
            changed, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
            if changed and not (os.WIFSTOPPED(status) or os.WIFCONTINUED(status)):
                children.remove(child)
                return status
            if changed:
                (stopped.add if os.WIFSTOPPED(status) else stopped.discard)(child)
        # Linux's clock of each child's CPU time.
        spent = sum(time.clock_gettime(~child << 3 | 2) for child in children)
        if spent + sum(spent_by_others.values()) >= seconds:
            return CPU_TIMEOUT.format(seconds)
        if elapsed >= allowed or (group.starts and started >= next_look):
            # The sandbox has no /proc, so the worker looks.
            send(worker, {"look_at": children, "group": group.leader})
            delay = _run_time_until_answer(children[0], worker, tick)
            answer = receive(worker)
            elapsed += delay
            next_look = time.monotonic() + tick / 2
            spent_by_others |= answer["spent_by_others"]
            if group.starts and (
                answer["memory"] > MEMORY_BYTES or len(answer["states"]) > _MOST_THREADS
            ):
                return _TOO_LARGE
            allowed = max(allowed, seconds + answer["waited"])
            just_ended = answer["has_ended"] and delay < _PROMPT_ANSWER_SECONDS
            if elapsed >= allowed and _NOT_ASLEEP.isdisjoint(answer["states"]) and not just_ended:
                return IDLE_TIMEOUT.format(seconds)


def _pause(tick: float, changes: int, group: Group) -> None:
    waiting = select.poll()
    for each in filter(None, (changes, group.listener)):
        waiting.register(each, select.POLLIN)
    for descriptor, events in waiting.poll(tick * 1000):
        if descriptor == changes:
            os.read(changes, 1024)
        elif events & select.POLLIN:
            group.answer()
        else:  # the last of the group is on its way out
            group.stop_listening()


def _run_time_until_answer(child: int, worker: socket.socket, tick: float) -> float:
    """Keep the child's clock going while the worker is stopped, as it is by Ctrl-Z."""
    ended_or_stopped = os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT
    delay = 0.0
    while not select.select([worker], [], [], tick)[0]:
        if not os.waitid(os.P_PID, child, ended_or_stopped):
            delay += tick
    return delay
