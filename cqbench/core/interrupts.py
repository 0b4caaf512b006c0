"""Ctrl-C, SIGTERM and a closed terminal all stop a run, but never halfway through tidying up."""

import math
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_TIDYING_SECONDS = 15


class Interrupts:
    """Raises KeyboardInterrupt for each of the signals, but not again while the run tidies up."""

    def __init__(self) -> None:
        self._last = -math.inf
        for number in _SIGNALS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                signal.signal(number, self._interrupt)

    @property
    def came(self) -> bool:
        return self._last > -math.inf

    def ignore(self) -> None:
        """An exiting Python takes its handlers away, and one more signal would kill it."""
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)

    def _interrupt(self, *_: object) -> None:
        if time.monotonic() - self._last > _TIDYING_SECONDS:
            self._last = time.monotonic()
            raise KeyboardInterrupt


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold the signals back until the block ends, and keep their handlers from being replaced."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    from unittest.mock import patch  # too slow to load for `--help`

    held: list[int] = []
    install = signal.signal
    handlers = {number: signal.getsignal(number) or signal.SIG_DFL for number in _SIGNALS}

    def install_others(number: int, handler: signal.Handlers) -> object:
        return handlers[signal.Signals(number)] if number in handlers else install(number, handler)

    for number, handler in handlers.items():
        if handler != signal.SIG_IGN:  # which the block's child processes must inherit
            install(number, lambda number, _: held.append(number))
    try:
        with patch("signal.signal", install_others):
            yield
    finally:
        for number, handler in handlers.items():
            install(number, handler)
        for received in held:
            signal.raise_signal(received)
