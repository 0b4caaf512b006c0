"""Estimates, for `pool`, how much of a run is done: by expected cost, with the shards under way."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_MOST_CREDIT = 0.95  # an overdue shard counts as this much done


class ProgressEstimate:
    def __init__(self, total_seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._total = total_seconds
        self._clock = clock
        self._lock = threading.Lock()
        self._running: dict[object, tuple[float, float, float]] = {}
        self._finished = self._shown = 0.0
        # The pace is the time taken divided by the time expected. It is 1 until a shard has ended.
        self._taken = self._expected = 1e-6

    @contextmanager
    def running(self, seconds: float, warm_up: float) -> Iterator[None]:
        """Wrap the run of a shard of this expected cost. A run that raises counts for nothing."""
        shard, started = object(), self._clock()
        with self._lock:
            self._running[shard] = started, seconds, seconds + warm_up
        try:
            yield
        except BaseException:
            with self._lock:
                del self._running[shard]
            raise
        with self._lock:
            del self._running[shard]
            self._finished += seconds
            self._taken += self._clock() - started
            self._expected += seconds + warm_up

    def share(self) -> float:
        """The share of the work that is done, from 0 to 1. It never goes back."""
        with self._lock:
            now, pace = self._clock(), self._taken / self._expected
            under_way = sum(
                seconds * min((now - started) / (expected * pace), _MOST_CREDIT)
                for started, seconds, expected in self._running.values()
            )
            self._shown = max(self._shown, (self._finished + under_way) / self._total)
        return min(self._shown, 1.0)
