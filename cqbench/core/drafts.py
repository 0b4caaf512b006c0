"""Hidden files and folders that take their real name once they are whole.

`Location.create` and the writer of benchmarks make them. A draft is locked while it is written, so
that any later run can tell one that a killed run left, and delete it.
"""

import fcntl
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NAME = re.compile(r"\.cqbench-[0-9a-f]{16}\.draft")


def new_name() -> str:
    return f".cqbench-{secrets.token_hex(8)}.draft"


@contextmanager
def locked(folder: Path, make: Callable[[Path], None]) -> Iterator[Path]:
    """A new draft in a local folder. It is deleted at the end, unless it has been renamed."""
    while True:  # another run may delete a new draft as abandoned before it is locked
        make(draft := folder / new_name())
        try:
            lock = os.open(draft, os.O_RDONLY if draft.is_dir() else os.O_WRONLY)
        except FileNotFoundError:
            continue
        try:
            with suppress(OSError):  # where there are no locks, no draft counts as abandoned
                fcntl.flock(lock, fcntl.LOCK_EX)
            if draft.exists():
                yield draft
                return
        finally:
            _delete(draft)
            os.close(lock)


def delete_if_abandoned(draft: Path) -> None:
    with suppress(OSError):
        lock = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            _delete(draft)
        finally:
            os.close(lock)


def _delete(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft, ignore_errors=True)
    else:
        draft.unlink(missing_ok=True)
