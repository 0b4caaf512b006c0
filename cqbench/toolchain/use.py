"""Locks that keep `cqbench cache` from removing an environment that is in use or being installed.

`install` takes the shared ones. Each ends with its process, however that ends.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

FINISHED = "installed"  # the file that marks an environment as complete

_held: dict[Path, int] = {}


def hold(prefix: Path) -> bool:
    """Whether the environment is installed. If so, it stays until this process ends."""
    mark = prefix / FINISHED
    with suppress(FileNotFoundError, NotADirectoryError):
        while mark not in _held or not os.path.samestat(os.fstat(_held[mark]), mark.stat()):
            lock = os.open(mark, os.O_RDONLY)
            with suppress(OSError):  # where there are no locks, nothing counts as unused
                fcntl.flock(lock, fcntl.LOCK_SH)
            _held[mark] = lock
        return True
    return False


@contextmanager
def installing(tools: Path) -> Iterator[None]:
    """Keeps the half-built environments in `tools`, and the downloads that they are built from."""
    with _opened(tools) as lock:
        with suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_SH)
        yield


@contextmanager
def unused(path: Path) -> Iterator[bool]:
    """Whether no process has a lock on this mark or folder of tools. None gets one meanwhile."""
    with ExitStack() as stack:
        is_free = True
        try:
            fcntl.flock(stack.enter_context(_opened(path)), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            is_free = isinstance(error, FileNotFoundError)
        yield is_free


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
