"""Creates, calls and ends one run's actors, in a process that is connected to Ray.

`ray_executor` and `doctor` call these methods by name through `ray_connection`, usually from
another process. So arguments and results are plain data, and a worker is known by its number.
"""

import itertools
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from cqbench.core.errors import CqbenchError
from cqbench.core.terminal import tell
from cqbench.engine.actor import Actor
from cqbench.engine.errors import WorkerLostError, WorkerOutOfMemoryError

# How long a run waits for its first actor, if the cluster had a free CPU and if it had none.
_PATIENCE_SECONDS, _BUSY_PATIENCE_SECONDS = 30, 1
_CLOSE_SECONDS = 5
# Ray's memory monitor says this, also where the error's class only says that an actor died.
_MEMORY_KILL = "running low on memory"


class Cluster:
    def __init__(self, *, shared: bool, **options: Any) -> None:
        """Other work may hold the CPUs of a `shared` cluster. `options` go to all remote work."""
        self._options = options
        self._patience: int | None = None
        if shared:
            is_busy = ray.available_resources().get("CPU", 0) < 1
            self._patience = _BUSY_PATIENCE_SECONDS if is_busy else _PATIENCE_SECONDS
        self._lock = threading.Lock()
        self._numbers = itertools.count()
        self._actors: dict[int, Any] = {}
        self._placed: set[int] = set()
        self._started: set[int] = set()

    def load(self, pickled_job: bytes, memory: int) -> None:
        """Set the job that workers will run, and the bytes that each reserves beside its CPU."""
        self._job = ray.put(pickled_job)
        self._memory = memory
        self._actor_class = ray.remote(Actor)

    def room(self) -> int:
        """How many workers the present nodes could hold if nothing else ran on them."""
        return sum(map(self._room_on, _live_nodes()))

    def add_worker(self) -> int:
        # "DEFAULT" leaves the caller's placement group, whose bundles may not fit a worker.
        actor = self._create(num_cpus=1, memory=self._memory, scheduling_strategy="DEFAULT")
        with self._lock:
            number = next(self._numbers)
            self._actors[number] = actor
        return number

    def start_worker(self, number: int, partitions: list[str]) -> list[str]:
        """Wait until the worker can take shards. Returns its fingerprint of each partition."""
        if self._patience:
            self._await_place(number)
        fingerprints: list[str] = _result(self._actor(number).start.remote(self._job, partitions))
        self._started.add(number)
        return fingerprints

    def run_shard(self, number: int, partition: str, shard: bytes) -> bytes:
        result: bytes = _result(self._actor(number).run.remote(partition, shard))
        return result

    def close_worker(self, number: int) -> None:
        with self._lock:
            actor = self._actors.pop(number, None)
            self._placed.discard(number)
        if actor is None:
            return
        if number in self._started:
            with suppress(ray.exceptions.RayError):
                ray.get(actor.close.remote(), timeout=_CLOSE_SECONDS)
        ray.kill(actor)

    def on_each_node(self, check: Callable[[], str | None]) -> dict[str, str | None]:
        """Run `check` on each node that has CPUs. Gives its result or Ray's error, by node."""
        task = ray.remote(check).options
        started = {
            f"{node['NodeManagerAddress']} ({node['NodeID'][:8]})": task(
                **_unreserved_on(node), **self._options
            ).remote()
            for node in _live_nodes()
            if node["Resources"].get("CPU")
        }
        found: dict[str, str | None] = {}
        for name, result in sorted(started.items()):
            try:
                found[name] = ray.get(result)
            except ray.exceptions.RayError as error:
                found[name] = str(error)
        return found

    def _await_place(self, number: int) -> None:
        """Wait for Ray to place the actor. If it places none of the run's, reserve nothing for one.

        The CPUs may be held by the very program that waits for this run, and so never come free.
        """
        placed = self._actor(number).ping.remote()
        while not ray.wait([placed], timeout=self._patience)[0]:
            with self._lock:
                if not self._placed and (nodes := self._nodes_to_share()):
                    ray.kill(self._actor(number))
                    self._actors[number] = self._create(**_unreserved_on(secrets.choice(nodes)))
                    self._placed.add(number)
                    tell("Ray has no CPU free, so one worker runs without reserving any.")
                    return
        with self._lock:
            self._actor(number)  # raises if the worker was closed while it waited
            self._placed.add(number)

    def _nodes_to_share(self) -> list[dict[str, Any]]:
        """A run that reserves memory was sent to a cluster, and waits for a node that fits it."""
        nodes = _live_nodes()
        return list(filter(self._room_on, nodes)) or ([] if self._memory else nodes)

    def _room_on(self, node: dict[str, Any]) -> int:
        cpus, memory = (node["Resources"].get(name, 0) for name in ("CPU", "memory"))
        return int(min(cpus, memory / self._memory) if self._memory else cpus)

    def _create(self, **placement: Any) -> Any:
        # A second thread lets `close` reach an actor that is in the middle of a shard.
        return self._actor_class.options(max_concurrency=2, **placement, **self._options).remote()

    def _actor(self, number: int) -> Any:
        if (actor := self._actors.get(number)) is None:
            raise WorkerLostError("the worker was closed")
        return actor


def _live_nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def _unreserved_on(node: dict[str, Any]) -> dict[str, Any]:
    strategy = NodeAffinitySchedulingStrategy(node["NodeID"], soft=False)
    return {"num_cpus": 0, "scheduling_strategy": strategy}


def _result(reference: Any) -> Any:
    try:
        return ray.get(reference)
    except ray.exceptions.RayTaskError as error:
        if isinstance(error.cause, CqbenchError | OSError):
            raise error.cause from None
        raise
    except ray.exceptions.RayError as error:
        if isinstance(error, ray.exceptions.OutOfMemoryError) or _MEMORY_KILL in str(error):
            raise WorkerOutOfMemoryError("Ray killed it, as its node ran out of memory.") from None
        raise WorkerLostError(str(error)) from None
