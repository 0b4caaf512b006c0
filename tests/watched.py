"""A sweep in the background, whose processes and scratch folders a test can find and disturb."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

import cqbench as api
from tests.support import CARELESS, PATIENCE_SECONDS, command_line, wait_for

ON_RAY = ("--address=local", "--workers=2")


def sweep_arguments(store, *flags, model="mine"):
    return ["sweep", f"{model}={CARELESS}", "--benchmark=starter", "--store", store, *flags]


def contents(store):
    """Every row that a sweep wrote, in an order that does not depend on the run."""
    with api.open_store(store) as opened:
        tables = ("samples", "verdicts", "findings", "leaderboard")
        return {name: opened.sql(f"FROM {name} ORDER BY ALL").to_pylist() for name in tables}


class Watched:
    """The command leads a session, as in a terminal, and has `temporary` for its TMPDIR."""

    def __init__(self, temporary, arguments, *, prefix=(), env=None, program=None):
        self._temporary = temporary
        self._log = temporary.with_suffix(".log")
        with self._log.open("w") as log:
            self.driver = subprocess.Popen(
                [*prefix, *(program or command_line()), *map(str, arguments)],
                env={**os.environ, "TMPDIR": str(temporary), **(env or {})},
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )

    @property
    def messages(self):
        return self._log.read_text()

    def processes(self):
        """All that the command started and that still run, orphans too."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, ProcessLookupError):
                own = os.getsid(process.pid) == self.driver.pid or Path(
                    process.environ().get("TMPDIR", "")
                ).is_relative_to(self._temporary)
                if own and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found

    def process(self, word):
        """Wait for a process with this in its command line."""

        def find():
            for process in self.processes():
                with suppress(psutil.Error):
                    if word in " ".join(process.cmdline()):
                        return process
            return None

        return self.until(find)

    def until(self, condition):
        def holds():
            found = condition()
            assert found or self.driver.poll() is None, self.messages
            return found

        return wait_for(holds)

    def finish(self, status=0):
        assert self.driver.wait(PATIENCE_SECONDS) == status, self.messages
        assert "Traceback" not in self.messages
        wait_for(lambda: not self.processes())
        assert list(self._temporary.iterdir()) == []

    def kill(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
        self.driver.wait()
