"""Messages and progress, all on standard error."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LOG_INTERVAL_SECONDS = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Spell out control characters, so that users' text cannot steer a terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def progress(title: str, total: int, *, timed: bool = True) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the count done so far: a bar on a terminal, lines in a log."""
    started = last_line = time.monotonic()

    def figures(done: int) -> str:
        if not (timed and done):
            return f"{done:,} of {total:,}"
        rate = done / (time.monotonic() - started)
        left = timedelta(seconds=round((total - done) / rate))
        return f"{done:,} of {total:,}, {rate:,.0f}/s, {left} left"

    def log(done: int) -> None:
        nonlocal last_line
        if time.monotonic() - last_line >= LOG_INTERVAL_SECONDS:
            last_line = time.monotonic()
            tell(f"{title}: {figures(done)}")

    if not sys.stderr.isatty():
        yield log
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    columns = SpinnerColumn(), TextColumn(title), BarColumn(), TextColumn("{task.description}")
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(figures(0), total=total)
        yield lambda done: bar.update(task, completed=done, description=figures(done))
