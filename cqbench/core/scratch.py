"""Scratch folders that go away, even after their owner was killed."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from cqbench.core.forks import finalize_here

_PREFIX = "cqbench-scratch-"
_MARK = ".cqbench-scratch"  # without this file in it, a folder of such a name is not ours


class Scratch:
    """A private folder, locked while it is in use, so that any run can clear it if not."""

    def __init__(self) -> None:
        _clear_abandoned()
        self.path, lock = _locked_folder()
        # A socket's path holds only 107 bytes, which a long TMPDIR would use up.
        self.short_path = Path(f"/proc/{os.getpid()}/fd/{lock}")
        self.close = finalize_here(self, partial(_remove, self.path, lock))

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


@contextmanager
def subfolder(parent: Path) -> Iterator[Path]:
    """Like TemporaryDirectory, but a child that is forked meanwhile does not remove it at exit."""
    folder, pid = Path(tempfile.mkdtemp(dir=parent)), os.getpid()
    try:
        yield folder
    finally:
        if os.getpid() == pid:
            shutil.rmtree(folder, ignore_errors=True)


def _locked_folder() -> tuple[Path, int]:
    while True:  # another run may delete a new folder as abandoned before it is locked
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        with suppress(FileNotFoundError):
            lock = os.open(folder, os.O_RDONLY)
            fcntl.flock(lock, fcntl.LOCK_EX)
            if folder.exists():
                (folder / _MARK).touch()
                return folder, lock
            os.close(lock)


def _remove(folder: Path, lock: int) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    os.close(lock)
    _clear_abandoned()  # such as the folder of a worker that was killed during this run


def _clear_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            lock = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder) if (folder / _MARK).exists() else folder.rmdir()
            finally:
                os.close(lock)
