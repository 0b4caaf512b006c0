"""Workers as Ray actors: on a private Ray that lives for one run, or on an existing cluster."""

import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest.mock import patch

import pyarrow as pa

from cqbench.engine.jobs import Job, Work
from cqbench.engine.pool import WorkerLostError
from cqbench.errors import CqbenchError, ToolError
from cqbench.paths import home
from cqbench.scratch import Scratch
from cqbench.toolchain.install import ensure

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}
# Keeps other users of the machine out. Ray remembers it for as long as this process lives.
_TOKEN = secrets.token_hex(32)
_OBJECT_STORE_BYTES = 200 << 20


class Actor:
    def start(self, job: Job, lanes: list[str]) -> list[str]:
        for environment in job.environments(lanes):
            ensure(environment)
        self._work = job.start()
        return [job.fingerprint(lane) for lane in lanes]

    def run(self, lane: str, shard: pa.Table) -> pa.Table:
        return self._work.run(lane, shard)

    def close(self) -> None:
        self._work.close()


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

    def run(self, lane: str, shard: pa.Table) -> pa.Table:
        return self.call("run", lane, shard)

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
    def __init__(self, job: Job, lanes: list[str], limit: int | None) -> None:
        import ray

        self._job = job
        self._shared_job = ray.put(job)
        self._lanes = lanes
        self._limit = limit
        # A second thread lets `close` reach an actor that is in the middle of a shard.
        self._actor_class = ray.remote(Actor).options(num_cpus=1, max_concurrency=2)

    def capacity(self) -> int:
        import ray

        return self._limit or max(1, int(ray.cluster_resources().get("CPU", 0)))

    def worker(self) -> Work:
        return _Remote(self._actor_class.remote())

    def await_ready(self, worker: Work) -> None:
        assert isinstance(worker, _Remote)
        theirs = worker.call("start", self._shared_job, self._lanes)
        worker.started = True
        if theirs != [self._job.fingerprint(lane) for lane in self._lanes]:
            raise ToolError("A node has other versions of cqbench or its tools than the driver.")


@contextmanager
def private_cluster(job: Job, lanes: list[str], workers: int) -> Iterator[RaySite]:
    """A Ray on loopback that connects to nothing else, and is stopped afterwards."""
    with Scratch() as folder:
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
                yield RaySite(job, lanes, workers)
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
                        _temp_dir=str(folder),
                        **_QUIET,
                    )
                yield RaySite(job, lanes, workers)
            finally:
                ray.shutdown()


@contextmanager
def existing_cluster(
    job: Job, lanes: list[str], address: str, limit: int | None
) -> Iterator[RaySite]:
    import ray

    if ray.is_initialized():
        yield RaySite(job, lanes, limit)
        return
    try:
        ray.init(address, **_QUIET)
    except ConnectionError as error:
        raise ToolError(f"Cannot reach Ray at {address}: {error}") from None
    try:
        yield RaySite(job, lanes, limit)
    finally:
        ray.shutdown()
