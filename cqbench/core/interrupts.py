"""Lets Ctrl-C, SIGTERM and a closed terminal stop a run, but never halfway through tidying up.

Only the command line installs `Interrupts`. The engine, which also runs inside other people's
programs, uses `run_uninterrupted`.
"""

import math
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TIDYING_SECONDS = 15


class Interrupts:
    """Raises KeyboardInterrupt for each of the signals, but not again while the run tidies up."""

    def __init__(self) -> None:
        self._last = -math.inf
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # `nohup` has SIGHUP ignored
                signal.signal(number, self._interrupt)

    @property
    def came(self) -> bool:
        return self._last > -math.inf

    def ignore(self) -> None:
        """Ignore the signals: an exiting Python drops its handlers, so one more would kill it."""
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def _interrupt(self, *_: object) -> None:
        if time.monotonic() - self._last > _TIDYING_SECONDS:
            self._last = time.monotonic()
            raise KeyboardInterrupt


def run_uninterrupted(tidy_up: Callable[[], None]) -> None:
    """Run `tidy_up` to its end, even if a signal's handler raises in the meantime.

    Handlers run only on the main thread, so another thread does the work and none is replaced.
    """
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            tidy_up()
        except BaseException as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    threading.Thread(target=work).start()
    try:
        outcome.result()
    finally:
        wait([outcome])
