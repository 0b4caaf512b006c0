"""Probes the sandbox here, or on each node of a cluster. A node may have only Ray and Python."""

from cqbench.core.errors import CqbenchError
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
    """For each node with CPUs: the others never get work."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    from cqbench.engine.ray_executor import connected

    with connected(address) as options:
        nodes = [each for each in ray.nodes() if each["Alive"] and each["Resources"].get("CPU")]  # type: ignore[no-untyped-call]
        task = ray.remote(trouble_here).options
        started = {
            f"{node['NodeManagerAddress']} ({node['NodeID'][:8]})": task(
                num_cpus=0,
                scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=False),
                **options,
            ).remote()
            for node in nodes
        }
        found: dict[str, str | None] = {}
        for name, result in sorted(started.items()):
            try:
                found[name] = ray.get(result)
            except ray.exceptions.RayError as error:
                found[name] = str(error)
        return found
