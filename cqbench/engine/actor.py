"""The Ray actor that wraps a worker. `ray_cluster` creates and calls it.

Its node may lack cqbench's libraries until `start` has installed them, so PyArrow is imported late.
"""

import pickle
from typing import TYPE_CHECKING

from cqbench.toolchain.install import ensure, verify
from cqbench.toolchain.shipping import provide_libraries

if TYPE_CHECKING:
    import pyarrow as pa

    from cqbench.engine.jobs import Job


class Actor:
    def ping(self) -> None:
        """Returns as soon as Ray has found the actor a place."""

    def start(self, pickled_job: bytes, partitions: list[str]) -> list[str]:
        """Install what the job needs. Returns this node's fingerprint of each partition."""
        provide_libraries()
        job: Job = pickle.loads(pickled_job)
        for environment in job.environments(partitions):
            verify(ensure(environment))
        self._work = job.start()
        return [job.fingerprint(partition) for partition in partitions]

    def run(self, partition: str, shard: bytes) -> bytes:
        return encode(self._work.run(partition, decode(shard)))

    def close(self) -> None:
        self._work.close()


def encode(table: "pa.Table") -> bytes:
    """Arrow's own format, which, unlike a pickle, any other version of PyArrow reads."""
    import pyarrow as pa

    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)
    return bytes(sink.getvalue())


def decode(content: bytes) -> "pa.Table":
    import pyarrow as pa

    return pa.ipc.open_stream(content).read_all()
