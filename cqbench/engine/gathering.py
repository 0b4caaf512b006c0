"""Gathers the requests of many callers into shards for warm lanes, for the `Evaluator`.

`driver` runs a job that is known in advance; this serves one that arrives call by call. One thread
owns all the state, and everything reaches it as a message. Python raises an interrupt in the
caller's thread only, and that thread just waits for its reply, so nothing is ever left halfway.
"""

import atexit
import os
import threading
import time
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, takewhile
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, Protocol

from cqbench.core.errors import CqbenchError

CLOSED = "This Evaluator is closed. Make a new one to score more."
CACHED_ANSWERS = 20_000
# A shard is worth the start of a batch analyzer, and holds up no later caller for long.
_MIN_SHARD_SECONDS, _MAX_SHARD_SECONDS = 0.25, 4.0
# Of a longer queue, the busy lanes are left a share too, or they would idle at a batch's end.
_LONG_QUEUE_SECONDS = 2.0
# Callers who were answered together come back a moment apart, and are worth waiting for.
_QUIET_SECONDS, _MAX_WAIT_SECONDS = 0.015, 0.15
_RETRY_SECONDS = 10  # in which the other lanes do the work of one that could not start

# Each with the id of the process that made it.
_gatherers: "weakref.WeakKeyDictionary[Gatherer, int]" = weakref.WeakKeyDictionary()


class Request(NamedTuple):
    key: Hashable  # requests with the same key have the same answer
    partition: str  # a shard holds requests of one partition
    seconds: float  # of CPU time, as expected
    payload: Any


class Lane(Protocol):
    """A worker with a thread of its own. Only `cancel` and `resume` come from another thread."""

    def start(self) -> object: ...

    def run(self, partition: str, payloads: list[Any], /) -> Sequence[tuple[Any, bool]]:
        """Each answer, and whether it may be cached."""

    def cancel(self, *, for_good: bool = False) -> None: ...

    def resume(self) -> None: ...

    def close(self) -> None: ...


class Lanes(Protocol):
    def capacity(self) -> int: ...

    def lane(self) -> Lane: ...

    def close(self) -> None: ...


@dataclass(eq=False)
class _Call:
    requests: Sequence[Request]
    reply: "SimpleQueue[Any]" = field(default_factory=SimpleQueue)
    answers: dict[Hashable, Any] = field(default_factory=dict)
    missing: int = 0


@dataclass(eq=False)
class _Thread:
    lane: Lane
    shards: "SimpleQueue[list[Request] | None]" = field(default_factory=SimpleQueue)
    shard: list[Request] | None = None  # that it is running
    is_ready: bool = False
    is_cancelled: bool = False


class Gatherer:
    """Belongs to the process that made it; a forked child makes its own."""

    def __init__(self, lanes: Lanes, *, cache: bool = True) -> None:
        self._lanes = lanes
        self._cache: OrderedDict[Hashable, Any] = OrderedDict()
        self._cache_size = CACHED_ANSWERS if cache else 0
        self._messages: SimpleQueue[Callable[[], object] | None] = SimpleQueue()
        self._queued: dict[Hashable, Request] = {}  # in the order of arrival
        self._waiting: dict[Hashable, set[_Call]] = {}  # for the queued and the running
        self._threads: dict[_Thread, threading.Thread] = {}
        self._expected = 0  # callers who were just answered and have not come back
        self._next_start = 0.0  # of a lane, by the monotonic clock
        self._closed = False
        self._owner = threading.Thread(target=self._serve, name="cqbench", daemon=True)
        self._owner.start()
        _gatherers[self] = os.getpid()

    def call(self, requests: Sequence[Request]) -> list[Any]:
        call = _Call(requests)
        try:
            self._messages.put(partial(self._admit, call))
            if self._closed:  # tested after `put`, so that no call waits on a thread that has ended
                raise CqbenchError(CLOSED)
            if error := call.reply.get():
                raise error
        except BaseException:
            self._messages.put(partial(self._abandon, call))
            raise
        return [call.answers[request.key] for request in requests]

    def dismiss(self) -> None:
        """Let the threads end. Takes no lock, so that the garbage collector may call it."""
        self._messages.put(None)

    def close(self) -> None:
        self.dismiss()
        self._owner.join()

    def _serve(self) -> None:
        try:
            while self._read_messages():
                try:
                    self._dispatch()
                except Exception as error:  # such as a cluster that cannot be reached
                    self._fail(list(self._queued), error)
        finally:
            self._closed = True
            try:
                self._end_lanes()
            finally:  # whatever went wrong, no caller may be left waiting
                while not self._messages.empty():
                    if message := self._messages.get():
                        message()
                self._fail(list(self._waiting), CqbenchError(CLOSED))

    def _end_lanes(self) -> None:
        for thread in self._threads:
            thread.lane.cancel(for_good=True)
            thread.shards.put(None)
        for running in self._threads.values():
            running.join()
        self._lanes.close()

    def _read_messages(self) -> bool:
        """Wait for one, and take all that follow it closely. False once dismissed."""
        message = self._messages.get()
        deadline = time.monotonic() + _MAX_WAIT_SECONDS
        while message:
            message()
            if time.monotonic() > deadline:
                return True
            try:
                message = self._messages.get(self._expected > 1, _QUIET_SECONDS)
            except Empty:
                self._expected = 0
                return True
        return False

    def _admit(self, call: _Call) -> None:
        self._expected -= 1
        for request in call.requests:
            if (key := request.key) in self._cache:
                self._cache.move_to_end(key)
                call.answers[key] = self._cache[key]
            elif call not in self._waiting.get(key, ()):
                if key not in self._waiting:
                    self._queued[key] = request
                self._waiting.setdefault(key, set()).add(call)
                call.missing += 1
        if not call.missing:
            call.reply.put(None)

    def _abandon(self, call: _Call) -> None:
        """Drop what only this call wanted, and stop a shard that nobody wants any more."""
        for request in call.requests:
            calls = self._waiting.get(request.key, {call})
            calls.discard(call)
            if not calls and request.key in self._queued:
                del self._queued[request.key], self._waiting[request.key]
        for thread in self._threads:
            if thread.shard and not any(self._waiting[each.key] for each in thread.shard):
                thread.is_cancelled = True
                thread.lane.cancel()

    def _dispatch(self) -> None:
        idle = [thread for thread in self._threads if thread.is_ready and not thread.shard]
        while self._queued and idle:
            starting = sum(not thread.is_ready for thread in self._threads)
            unborn = max(0, self._lanes.capacity() - len(self._threads))
            thread = idle.pop(0)
            thread.shard = self._cut(1 + len(idle) + starting + unborn)
            thread.is_cancelled = False
            thread.lane.resume()
            thread.shards.put(thread.shard)
        may_start = time.monotonic() > self._next_start or not self._threads
        if self._queued and may_start and (room := self._lanes.capacity() - len(self._threads)) > 0:
            seconds = sum(request.seconds for request in self._queued.values())
            starting = sum(not thread.is_ready for thread in self._threads)
            wanted = 1 + int(seconds / _MIN_SHARD_SECONDS) - starting
            for _ in range(min(wanted, room)):
                thread = _Thread(self._lanes.lane())
                running = threading.Thread(
                    target=self._feed, args=[thread], name="cqbench", daemon=True
                )
                running.start()  # first, so that a thread that cannot start is not waited for
                self._threads[thread] = running

    def _cut(self, lanes: int) -> list[Request]:
        """A share of the queue for one of so many free lanes, led by the oldest request."""
        queued = list(self._queued.values())
        total = sum(request.seconds for request in queued)
        share = total / (max(lanes, len(self._threads)) if total > _LONG_QUEUE_SECONDS else lanes)
        seconds = min(max(share, _MIN_SHARD_SECONDS), _MAX_SHARD_SECONDS)
        alike = [request for request in queued if request.partition == queued[0].partition]
        totals = list(accumulate(request.seconds for request in alike))
        if totals[-1] > seconds + _MIN_SHARD_SECONDS:  # or else the rest would be too small a shard
            alike = alike[: 1 + len(list(takewhile(seconds.__gt__, totals)))]
        return [self._queued.pop(request.key) for request in alike]

    def _feed(self, thread: _Thread) -> None:
        """The body of a lane's thread. It touches no state, and reports by message."""
        try:
            thread.lane.start()
            self._messages.put(partial(setattr, thread, "is_ready", True))
            while shard := thread.shards.get():
                outcome: Sequence[tuple[Any, bool]] | Exception
                try:
                    outcome = thread.lane.run(shard[0].partition, [r.payload for r in shard])
                except Exception as error:
                    outcome = error
                self._messages.put(partial(self._finish, thread, outcome))
        except Exception as error:
            self._messages.put(partial(self._give_up, thread, error))
        finally:
            thread.lane.close()

    def _finish(self, thread: _Thread, outcome: Sequence[tuple[Any, bool]] | Exception) -> None:
        shard, thread.shard = thread.shard or [], None
        if self._closed:
            return
        if isinstance(outcome, Exception) and thread.is_cancelled:
            for request in shard:  # a caller may have asked for it again in the meantime
                if self._waiting[request.key]:
                    self._queued[request.key] = request
                else:
                    del self._waiting[request.key]
        elif isinstance(outcome, Exception):
            self._fail([request.key for request in shard], outcome)
        else:
            self._expected = 0
            for request, (answer, is_lasting) in zip(shard, outcome, strict=True):
                self._answer(request.key, answer, is_lasting=is_lasting)

    def _answer(self, key: Hashable, answer: object, *, is_lasting: bool) -> None:
        if is_lasting:
            self._cache[key] = answer
        if len(self._cache) > self._cache_size:
            self._cache.popitem(last=False)
        for call in self._waiting.pop(key):
            call.answers[key] = answer
            call.missing -= 1
            if not call.missing:
                self._expected += 1
                call.reply.put(None)

    def _give_up(self, thread: _Thread, error: Exception) -> None:
        """A lane could not start. That fails the callers only if no other lane can serve them."""
        del self._threads[thread]
        self._next_start = time.monotonic() + _RETRY_SECONDS
        if not (self._closed or self._threads):
            self._fail(list(self._queued), error)

    def _fail(self, keys: list[Hashable], error: Exception) -> None:
        for key in keys:
            self._queued.pop(key, None)
            for call in self._waiting.pop(key):
                call.reply.put(error)


@atexit.register
def _close_all() -> None:
    """An exiting Python would stop the threads wherever they are, which DuckDB does not survive."""
    for gatherer, pid in list(_gatherers.items()):
        if pid == os.getpid():
            gatherer.close()
