"""Decides whether a program may start a process, or signal one. `timing` calls this.

The filter of `confinement` holds each such call until it is answered here. All of a program's
processes are in one group, which none can leave.
"""

import errno
import fcntl
import os
import signal
import struct
import time
from contextlib import suppress

from .confinement import KILL

MOST_STARTS = 256
# The kernel's `seccomp_notif` and `seccomp_notif_resp`, and the requests that carry them.
_QUESTION, _ANSWER = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
_RECEIVE, _SEND, _GO_AHEAD = 0xC0502100, 0xC0182101, 1
# A stopped process is not charged for its time, so it could hold a worker for ever.
_STOPPING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)


class Group:
    def __init__(self, leader: int, listener: int | None) -> None:
        self.leader = leader
        self.listener = listener
        self.starts = 0

    def answer(self) -> None:
        assert self.listener is not None
        question = bytearray(_QUESTION.size)
        with suppress(FileNotFoundError):  # the process that asked may have ended
            fcntl.ioctl(self.listener, _RECEIVE, question)
            ticket, _, _, call, _, _, target, number, *_ = _QUESTION.unpack(question)
            error = self._signal(target, number) if call == KILL else self._start()
            fcntl.ioctl(
                self.listener, _SEND, _ANSWER.pack(ticket, 0, -error, _GO_AHEAD * (not error))
            )

    def end(self) -> None:
        """Call once the leader is reaped. Returns when none of the others is left."""
        with suppress(ProcessLookupError):
            while self.starts:
                os.killpg(self.leader, signal.SIGKILL)
                time.sleep(0.001)
        self.stop_listening()

    def stop_listening(self) -> None:
        if self.listener is not None:
            os.close(self.listener)
            self.listener = None

    def _start(self) -> int:
        self.starts += 1
        return errno.EAGAIN if self.starts > MOST_STARTS else 0

    def _signal(self, target: int, number: int) -> int:
        if not 0 < target < 1 << 31 or number >= signal.NSIG or number in _STOPPING:
            return errno.EPERM
        try:
            return 0 if os.getpgid(target) == self.leader else errno.EPERM
        except ProcessLookupError:
            return errno.ESRCH
