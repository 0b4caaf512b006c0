"""Runs an Evaluator's calls, one at a time, on a thread of their own with warm workers.

Python raises an interrupt or an alarm's exception in the caller's thread only. Here that thread
does nothing but wait for its own reply, so no analyzer, lock or query is ever left halfway.
"""

import atexit
import os
import threading
import weakref
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, TypeVar

from cqbench.core.errors import CqbenchError
from cqbench.execution.trials import TrialWorker
from cqbench.scoring.worker import Worker

Answer = TypeVar("Answer")
CLOSED = "This Evaluator is closed. Make a new one to score more."

_sessions: "weakref.WeakSet[Session]" = weakref.WeakSet()


@dataclass
class _Call:
    work: Callable[[Worker, TrialWorker], object]
    reply: "SimpleQueue[Any]" = field(default_factory=SimpleQueue)
    abandoned: bool = False


class Session:
    """Belongs to the process that made it; a forked child makes its own."""

    def __init__(self, worker: Worker) -> None:
        self._pid = os.getpid()
        self._workers = worker, TrialWorker({})  # the second starts its sandbox on first use
        self._calls: SimpleQueue[_Call | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._running: _Call | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._serve, name="cqbench", daemon=True)
        self._thread.start()
        _sessions.add(self)

    def call(self, work: Callable[[Worker, TrialWorker], Answer]) -> Answer:
        call = _Call(work)
        try:
            self._calls.put(call)
            if self._closed:  # tested after `put`, so that no call waits on a thread that has ended
                raise CqbenchError(CLOSED)
            answer: Answer | BaseException = call.reply.get()
        except BaseException:
            with self._lock:
                call.abandoned = True
                if call is self._running:
                    for worker in self._workers:
                        worker.cancel()
            raise
        if isinstance(answer, BaseException):
            raise CqbenchError(CLOSED) if self._closed else answer
        return answer

    def dismiss(self) -> None:
        """Let the thread end by itself. Takes no lock, so the garbage collector may call it."""
        self._calls.put(None)

    def close(self) -> None:
        if self._pid == os.getpid():
            self._closed = True
            self.dismiss()
            for worker in self._workers:
                worker.cancel(for_good=True)
            self._thread.join()

    def _serve(self) -> None:
        with closing(self._workers[0]), closing(self._workers[1]):
            while call := self._calls.get():
                with self._lock:
                    self._running = None if call.abandoned else call
                    for worker in self._workers:
                        worker.resume()
                try:
                    call.reply.put(self._running and call.work(*self._workers))
                except BaseException as error:
                    call.reply.put(error)
                self._running = call = None  # a reference here would keep the Evaluator alive


@atexit.register
def _close_all() -> None:
    """An exiting Python would stop the thread wherever it is, which DuckDB does not survive."""
    for session in list(_sessions):
        session.close()
