"""Messages and progress, all on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Protocol, TypeVar

LOG_INTERVAL_SECONDS = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Item = TypeVar("Item")


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


class Show(Protocol):
    def __call__(self, done: int, share: float | None = None, /) -> None:
        """`share` is how much of the work is done, if items differ in cost."""


@contextmanager
def progress(
    title: str, total: int, *, timed: bool = True, note: Callable[[], str] | None = None
) -> Iterator[Show]:
    """Yield a function that takes the count done so far: a bar on a terminal, lines in a log.

    What `note` returns is shown after the estimate of the time left.
    """
    started = last_line = time.monotonic()

    def figures(done: int, share: float) -> str:
        if not (timed and share):
            return f"{done:,} of {total:,}"
        elapsed = time.monotonic() - started
        left = timedelta(seconds=round(elapsed * (1 - share) / share))
        rate = share * total / elapsed
        pace = f"{rate:,.{2 * (rate < 10)}f}/s, {left} left"
        return f"{share:.0%}, {done:,} of {total:,}, {pace}" + (f", {note()}" if note else "")

    def log(done: int, share: float | None = None) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= LOG_INTERVAL_SECONDS:
            last_line = time.monotonic()
            tell(f"{title}: {figures(done, share or done / total)}")

    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), TextColumn(title), BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(figures(0, 0), total=1)

        def draw(done: int, share: float | None = None) -> None:
            share = share or done / total
            bar.update(task, completed=share, description=figures(done, share))

        yield draw


def counting(title: str, items: Iterable[Item]) -> Iterator[Item]:
    """Progress through a stream of unknown length."""
    last_line = time.monotonic()
    for done, item in enumerate(items):
        if time.monotonic() - last_line >= LOG_INTERVAL_SECONDS:
            last_line = time.monotonic()
            tell(f"{title}: {done:,} so far")
        yield item
