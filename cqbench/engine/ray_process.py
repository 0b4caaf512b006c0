"""The child process that joins Ray for one run. `ray_connection` starts it and sends it calls.

It starts a private Ray or connects to a cluster, answers calls to a `Cluster`, and leaves Ray when
its socket closes, which also happens when its parent is killed.
"""

import logging
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import ray

from cqbench.core.errors import CqbenchError, ToolError
from cqbench.engine.errors import WorkerLostError
from cqbench.engine.ray_cluster import Cluster
from cqbench.toolchain.shipping import PACKAGE_URI, copy_package

_OBJECT_STORE_BYTES = 200 << 20


def serve(descriptor: int) -> None:
    os.set_inheritable(descriptor, False)
    channel, sending = Connection(descriptor), threading.Lock()

    def answer(number: int, function: Callable[..., object], arguments: tuple[object]) -> Any:
        result: object = None
        failure: Exception | None = None
        try:
            result = function(*arguments)
        except (CqbenchError, OSError, WorkerLostError) as error:
            failure = error
        except Exception:  # unpickling one of Ray's own errors would import Ray in the parent
            failure = RuntimeError(traceback.format_exc())
        with sending, suppress(OSError):
            channel.send((number, failure, None if isinstance(result, Cluster) else result))
        return result

    try:
        with suppress(EOFError, OSError):
            # Join on the main thread, as Ray's processes die with the thread that started them.
            number, _, arguments = channel.recv()
            cluster = answer(number, _join, arguments)
            while cluster:
                number, method, arguments = channel.recv()
                call = number, getattr(cluster, method), arguments
                threading.Thread(target=answer, args=call, daemon=True).start()
    except Exception:
        traceback.print_exc()
    finally:
        try:
            ray.shutdown()
        finally:
            # This process leads the group. Ray's agents would stay in it for another minute.
            os.killpg(os.getpid(), signal.SIGKILL)


def _join(address: str, cpus: int, scratch: Path) -> Cluster:
    """A cluster's nodes need only Ray and Python, because the package is sent along."""
    if address == "local":
        _init(
            address,
            num_cpus=cpus,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=_OBJECT_STORE_BYTES,
            _temp_dir=str(scratch / "ray"),  # a subfolder, since Ray opens it to all users
        )
        return Cluster(shared=False)
    if uploaded := os.environ.get(PACKAGE_URI):
        _init(address)
        # Ship only cqbench to the workers. A submitted job's other modules hold its inputs.
        return Cluster(shared=True, runtime_env={"py_modules": [uploaded]})
    _init(address, runtime_env={"py_modules": [str(copy_package(scratch))]})
    return Cluster(shared=True)


def _init(address: str, **options: Any) -> None:
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **options)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise ToolError(f"Cannot use Ray at {address}: {error}") from None
