"""Gives `executors` and `doctor` a way to call a `ray_cluster.Cluster`, on any kind of Ray.

`ray.init` changes its process for good: variables, signal handlers, hooks, limits and the token.
It also allows only one Ray at a time. So unless the caller has joined a Ray already, a child
process (`ray_process`) joins it, and the caller's process never imports Ray.
"""

import itertools
import os
import secrets
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Protocol

from cqbench.core.errors import InputError, ToolError
from cqbench.core.interrupts import run_uninterrupted
from cqbench.core.paths import home
from cqbench.core.scratch import Scratch

_CONNECT_SECONDS = 10
_LEAVE_SECONDS = 30
_SERVE = "import sys; from cqbench.engine.ray_process import serve; serve(int(sys.argv[1]))"
_ENDED = "The process that drives Ray ended unexpectedly. Run the same command again to resume."


class Call(Protocol):
    def __call__(self, method: str, /, *arguments: object) -> Any:
        """Call a method of the `Cluster`, from any thread."""


@contextmanager
def connect(address: str, cpus: int = 1) -> Iterator[Call]:
    """Use the caller's own Ray, or else the one at `address`; "local" starts one with `cpus`.

    Joining goes on in the background, and the first call waits for it.
    """
    if _caller_has_ray():
        from cqbench.engine.ray_cluster import Cluster  # imports Ray, which the caller has done

        cluster = Cluster(shared=True)
        yield lambda method, *arguments: getattr(cluster, method)(*arguments)
        return
    if not find_spec("ray"):
        raise ModuleNotFoundError("No module named 'ray'", name="ray")
    is_private = address == "local"
    if not is_private:
        _require_listener(address)
    scratch = Scratch()
    with scratch as folder:
        child = _Child(_private_variables(folder) if is_private else {})
        joined: Future[Any] = Future()

        def call(method: str, /, *arguments: object) -> Any:
            joined.result()
            return child.send(method, *arguments).result()

        try:
            joined = child.send("join", address, cpus, scratch.short_path if is_private else folder)
            yield call
        finally:
            run_uninterrupted(lambda: child.end(_LEAVE_SECONDS if joined.done() else 0))


def _caller_has_ray() -> bool:
    # The attribute is missing while another thread is still importing Ray.
    is_initialized = getattr(sys.modules.get("ray"), "is_initialized", None)
    return bool(is_initialized and is_initialized())


def _private_variables(folder: Path) -> dict[str, str]:
    """For a Ray that listens on loopback, connects to nothing else and keeps other users out."""
    # Without this file in its home, a Ray head asks the cloud metadata address where it is.
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {
        "CQBENCH_HOME": str(home()),
        "HOME": str(folder),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    }


def _require_listener(address: str) -> None:
    """Fail at once on an address that Ray itself would keep trying for minutes."""
    if address.startswith(("http://", "https://")):
        raise InputError(
            f"{address} is the address of Ray's Jobs API. Use `cqbench submit` with it, or give "
            "--address the head's own HOST:6379."
        )
    if address == "auto":
        return
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 1 << 16):
        raise InputError(f"{address} is not a Ray address. Give HOST:PORT, `auto` or `local`.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except OSError as error:
        raise ToolError(f"Cannot reach Ray at {address}: {error}") from None


class _Child:
    """A running `ray_process`. Calls are numbered, so that many can be under way on one socket."""

    def __init__(self, variables: dict[str, str]) -> None:
        self._socket, theirs = socket.socketpair()
        for end in (self._socket, theirs):
            end.setblocking(True)  # whatever default timeout the caller has set
        search_path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _SERVE, str(theirs.fileno())],
                env={**os.environ, "PYTHONPATH": search_path, **variables},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                process_group=0,  # so that Ctrl-C reaches only the caller, who then tidies up
            )
        self._channel = Connection(os.dup(self._socket.fileno()))
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._pending: dict[int, Future[Any]] = {}
        self._reader = threading.Thread(target=self._read_answers, daemon=True)
        self._reader.start()

    def send(self, method: str, /, *arguments: object) -> Future[Any]:
        answer: Future[Any] = Future()
        with self._sending:
            number = next(self._numbers)
            self._pending[number] = answer
            try:
                self._channel.send((number, method, arguments))
            except BaseException as error:
                self._hang_up()  # a half-sent message leaves the connection unusable
                if isinstance(error, OSError):
                    raise ToolError(_ENDED) from None
                raise
        return answer

    def end(self, seconds: float) -> None:
        """Give the child this long to leave Ray, then kill whatever is left of its group."""
        self._hang_up()
        self._reader.join(seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        self._hang_up(socket.SHUT_RDWR)
        self._reader.join()
        with self._sending:
            self._channel.close()
        self._socket.close()

    def _read_answers(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    number, failure, result = self._channel.recv()
                    answer = self._pending.pop(number)
                    answer.set_exception(failure) if failure else answer.set_result(result)
        finally:
            self._hang_up()
            with self._sending:
                while self._pending:
                    self._pending.popitem()[1].set_exception(ToolError(_ENDED))

    def _hang_up(self, how: int = socket.SHUT_WR) -> None:
        """Unlike closing, this reaches the child even if a fork of the caller holds the socket."""
        with suppress(OSError):
            self._socket.shutdown(how)
