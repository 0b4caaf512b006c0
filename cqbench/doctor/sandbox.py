"""Probes the sandbox for `cqbench doctor`, on this machine or on each node of a cluster.

A node may have only Ray and Python, so this module imports no other library.
"""

from cqbench.core.errors import CqbenchError
from cqbench.engine.ray_connection import connect
from cqbench.sandbox.sandbox import probe
from cqbench.toolchain.shipping import provide_libraries


def trouble_here() -> str | None:
    try:
        provide_libraries()
        probe()
    except (CqbenchError, OSError) as error:
        return str(error)
    return None


def trouble_by_node(address: str) -> dict[str, str | None]:
    """What keeps the sandbox from working on each node that has CPUs, and so can get work."""
    with connect(address) as call:
        found: dict[str, str | None] = call("on_each_node", trouble_here)
    return found
