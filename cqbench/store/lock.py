"""The lock that a transaction holds, so that a store has one writer at a time.

On a disk it is a file lock. On S3 it is a lease, made of what every such server can do: whoever
writes a claim and then lists no other holds it. The holder keeps replacing its claim with a newer
one, so a claim that has grown old is a dead run's, and anyone may delete it.
"""

import random
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from pyarrow import fs

from cqbench.core.errors import CqbenchError
from cqbench.core.locations import Location
from cqbench.core.terminal import tell
from cqbench.store.manifest import PRIVATE

LEASE_SECONDS = 30.0
_RENEWALS_PER_LEASE = 6


@contextmanager
def writer_lock(store: Location) -> Iterator[Callable[[], None]]:
    """Wait to be the only writer. Yields a function that raises if the lock has been lost."""
    folder = store / PRIVATE
    if store.is_local:
        Path(folder.path).mkdir(parents=True, exist_ok=True)
    lock = FileLock((folder / "lock").path) if store.is_local else Lease(folder / "writers")
    try:
        lock.acquire(blocking=False)
    except TimeoutError:
        tell(f"Another run is writing to {store}. Waiting for it to finish.")
        lock.acquire()
    try:
        yield lock.renew if isinstance(lock, Lease) else lambda: None
    finally:
        lock.release()


class Lease:
    def __init__(self, folder: Location) -> None:
        self._folder = folder
        self._claims: list[Location] = []  # this writer's claims; the first is the one that counts
        self._renewing = threading.Lock()
        self._released = threading.Event()
        self._keeper = threading.Thread(target=self._keep, daemon=True)

    def acquire(self, *, blocking: bool = True) -> None:
        while not self._try_to_claim():
            if not blocking:
                raise TimeoutError
            # The wait is random, so that two runs that saw each other do not collide again.
            time.sleep(random.uniform(0.1, 0.5) * LEASE_SECONDS / _RENEWALS_PER_LEASE)
        self._keeper.start()

    def renew(self) -> None:
        """The new claim comes first: a rival either sees it, or has deleted the old one by now."""
        with self._renewing:
            new = self._write_claim()
            if not self._claims[0].exists():
                self._withdraw(self._claims[1:])
                raise CqbenchError(
                    f"This run was silent for over {LEASE_SECONDS:g} seconds, and another took "
                    "over its store. Run the same command again."
                )
            self._claims = [new, *self._claims[:-1]]
            self._withdraw(self._claims[1:])

    def release(self) -> None:
        self._released.set()
        self._keeper.join()
        with suppress(OSError):  # what cannot be deleted expires
            self._withdraw(self._claims[:])

    def _try_to_claim(self) -> bool:
        own, alone = self._write_claim(), False
        try:
            written = self._listing()
            for path, when in written.items():
                # Both times are the server's, so the machines' clocks do not matter.
                if written.get(own.path, when) - when > LEASE_SECONDS:
                    Location(own.filesystem, path, path).delete()
            alone = list(self._listing()) == [own.path]
        finally:
            if not alone:
                self._withdraw([own])
        return alone

    def _keep(self) -> None:
        with suppress(CqbenchError):  # the commit learns of a lost lease when it renews
            while not self._released.wait(LEASE_SECONDS / _RENEWALS_PER_LEASE):
                with suppress(OSError):
                    self.renew()

    def _write_claim(self) -> Location:
        self._claims.append(self._folder / secrets.token_hex(8))
        self._claims[-1].touch()
        return self._claims[-1]

    def _withdraw(self, claims: list[Location]) -> None:
        for claim in claims:
            claim.delete()
            self._claims.remove(claim)

    def _listing(self) -> dict[str, float]:
        selector = fs.FileSelector(self._folder.path, allow_not_found=True)
        found = self._folder.filesystem.get_file_info(selector)
        return {info.path: info.mtime.timestamp() for info in found if info.is_file}
