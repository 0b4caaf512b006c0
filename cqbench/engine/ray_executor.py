"""Workers as Ray actors: on a private Ray that lives for one run, or on an existing cluster."""

import logging
import math
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from cqbench.core.errors import CqbenchError, InputError, ToolError
from cqbench.core.paths import home
from cqbench.core.scratch import Scratch
from cqbench.core.terminal import counted, tell
from cqbench.engine.actor import Actor, decode, encode
from cqbench.engine.jobs import Job, Work
from cqbench.engine.pool import WorkerLostError
from cqbench.toolchain.shipping import PACKAGE_URI, copy_package

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
# Keeps other users of the machine out. Ray remembers it for as long as this process lives.
_TOKEN = secrets.token_hex(32)
_OBJECT_STORE_BYTES = 200 << 20
_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2
# An actor with the analyzers of all three languages warm.
WORKER_MEMORY_BYTES = 1280 << 20
# Without --workers, an autoscaler is asked for no more than this.
DEFAULT_WORKER_LIMIT = 512


class _Remote:
    """The driver's handle on one actor."""

    def __init__(self, actor: Any) -> None:
        self._actor = actor
        self._closed = False
        self.started = False

    def call(self, method: str, *arguments: object) -> Any:
        import ray

        try:
            return ray.get(getattr(self._actor, method).remote(*arguments))
        except ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, CqbenchError | OSError):
                raise error.cause from None
            raise
        except ray.exceptions.RayError as error:
            raise WorkerLostError(str(error)) from None

    def run(self, partition: str, shard: pa.Table) -> pa.Table:
        return decode(self.call("run", partition, encode(shard)))

    def close(self) -> None:
        import ray

        if self._closed:
            return
        self._closed = True
        if self.started:
            with suppress(ray.exceptions.RayError):
                ray.get(self._actor.close.remote(), timeout=5)
        ray.kill(self._actor)


class RaySite:
    def __init__(self, job: Job, partitions: list[str], workers: int, **options: Any) -> None:
        import ray

        self._job = job
        self._shared_job = ray.put(job)
        self._partitions = partitions
        self._workers = workers
        # A second thread lets `close` reach an actor that is in the middle of a shard.
        self._actor_class = ray.remote(Actor).options(num_cpus=1, max_concurrency=2, **options)

    def capacity(self) -> int:
        return self._workers

    def worker(self) -> Work:
        return _Remote(self._actor_class.remote())

    def await_ready(self, worker: Work) -> None:
        assert isinstance(worker, _Remote)
        worker.call("prepare")
        theirs = worker.call("start", self._shared_job, self._partitions)
        worker.started = True
        if theirs != [self._job.fingerprint(partition) for partition in self._partitions]:
            raise ToolError("A node has other versions of cqbench or its tools than the driver.")


class _ClusterSite(RaySite):
    """An actor that no node has room for waits, and an autoscaler takes it as a request."""

    def __init__(self, job: Job, partitions: list[str], limit: int | None, **options: Any) -> None:
        super().__init__(job, partitions, 0, memory=WORKER_MEMORY_BYTES, **options)
        self._limit = limit
        self._room: int | None = None
        self._counted_at = -math.inf

    def capacity(self) -> int:
        if time.monotonic() - self._counted_at > _CENSUS_SECONDS:
            self._count_room()
        room = self._room or 0
        return self._limit or max(room, min(2 * room, DEFAULT_WORKER_LIMIT), 1)

    def _count_room(self) -> None:
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]
        room = sum(
            int(min(node.get("CPU", 0), node.get("memory", 0) / WORKER_MEMORY_BYTES))
            for node in nodes
        )
        if room != self._room:
            needs = f"a CPU and {WORKER_MEMORY_BYTES / (1 << 30):g} GiB of memory"
            tell(
                f"The cluster has room for {counted(room, 'worker')}."
                if room
                else f"Waiting for a node with {needs}."
            )
        self._room, self._counted_at = room, time.monotonic()


@contextmanager
def private_cluster(job: Job, partitions: list[str], workers: int) -> Iterator[RaySite]:
    """A Ray on loopback that connects to nothing else, and is stopped afterwards."""
    scratch = Scratch()
    with scratch as folder:
        # Without this file in its home, a Ray head asks the cloud metadata address where it is.
        (folder / "ray_bootstrap_config.yaml").write_text("{}")
        private = {
            "CQBENCH_HOME": str(home()),
            "HOME": str(folder),
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        with patch.dict(os.environ, private):
            import ray

            if ray.is_initialized():  # the caller's own
                yield RaySite(job, partitions, workers)
                return
            try:
                # Ray reads that variable on import, which the caller may have done already.
                with patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False):
                    ray.init(
                        "local",
                        num_cpus=workers,
                        num_gpus=0,
                        include_dashboard=False,
                        object_store_memory=_OBJECT_STORE_BYTES,
                        _temp_dir=str(scratch.short_path / "ray"),  # Ray opens it to all users
                        **_QUIET,
                    )
                yield RaySite(job, partitions, workers)
            finally:
                ray.shutdown()


@contextmanager
def existing_cluster(
    job: Job, partitions: list[str], address: str, limit: int | None
) -> Iterator[RaySite]:
    with connected(address) as options:
        yield _ClusterSite(job, partitions, limit, **options)


@contextmanager
def connected(address: str) -> Iterator[dict[str, Any]]:
    """Yields options for remote work. Nodes need only Ray and Python: the package goes along."""
    import ray

    if ray.is_initialized():  # the caller's own, and so is its runtime environment
        yield {}
        return
    _require_listener(address)
    with Scratch() as folder:
        try:
            if uploaded := os.environ.get(PACKAGE_URI):
                _connect(address)
                # In place of the submitted job's own modules, among which are its inputs.
                yield {"runtime_env": {"py_modules": [uploaded]}}
            else:
                _connect(address, runtime_env={"py_modules": [str(copy_package(folder))]})
                yield {}
        finally:
            ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself would keep trying for minutes."""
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


def _connect(address: str, **options: Any) -> None:
    import ray

    try:
        ray.init(address, **_QUIET, **options)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ToolError(f"Cannot use Ray at {address}: {error}") from None
