"""Gets a result for every distinct input: from the cache, from a checkpoint, or from a worker."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from cqbench.core.locations import Location
from cqbench.core.paths import home
from cqbench.core.terminal import tell
from cqbench.engine.cache import Cache, Checkpoints
from cqbench.engine.jobs import Job, Resources
from cqbench.engine.pool import run_shards
from cqbench.engine.results import Results
from cqbench.engine.shards import Partition, ShardQueue

_ROWS_PER_CACHE_FILE = 5000


@dataclass(frozen=True)
class Inputs:
    keys: Mapping[str, set[str]]  # by partition
    # A partition's rows, in batches. A key may come more than once.
    read: Callable[[str], Iterator[pa.Table]]
    name: str = "Distinct inputs"


def compute(
    job: Job, inputs: Inputs, resources: Resources, checkpoints: Checkpoints, scratch: Path
) -> Results:
    """The caller releases `checkpoints` once the results are saved; until then a rerun resumes."""
    results = Results(scratch / "results")
    cache = Cache(Location.of(home() / "cache"))
    fingerprints = {partition: job.fingerprint(partition) for partition in inputs.keys}
    checkpoints.cover({fingerprints[partition]: keys for partition, keys in inputs.keys.items()})
    uncached: dict[str, list[int]] = defaultdict(list)
    partitions, cached, resumed = {}, 0, 0
    for partition, keys in inputs.keys.items():
        wanted = set(keys)
        for rows in cache.claim(fingerprints[partition], wanted) if resources.cache else ():
            results.put(rows)
            cached += len(rows)
        for rows in checkpoints.claim(fingerprints[partition], wanted):
            uncached[partition].append(results.put(rows))
            resumed += len(rows)
        if wanted:
            partitions[partition] = Partition(
                len(wanted), once_each(inputs.read(partition), wanted)
            )

    def keep(partition: str, rows: pa.Table) -> None:
        checkpoints.keep(fingerprints[partition], rows)
        uncached[partition].append(results.put(rows))

    queue = ShardQueue(job, partitions, resources.shard_size)
    sources = {"to analyze": queue.total, "cached": cached, "resumed": resumed}
    counts = ", ".join(f"{count:,} {source}" for source, count in sources.items() if count)
    tell(f"{inputs.name}: {counts}.")
    if partitions:
        run_shards(job, queue, resources, keep)
    try:
        for partition, numbers in uncached.items() if resources.cache else ():
            for rows in results.spool.batches(numbers, _ROWS_PER_CACHE_FILE):
                cache.keep(fingerprints[partition], rows)
    except OSError as error:  # the results are still to be saved, and they need no cache
        tell(f"Could not add to the cache in {cache.folder}: {error}")
    return results


def once_each(batches: Iterator[pa.Table], wanted: set[str]) -> Iterator[pa.Table]:
    for batch in batches:
        is_first = []
        for key in batch["key"].to_pylist():
            is_first.append(key in wanted)
            wanted.discard(key)
        yield batch.filter(pa.array(is_first, pa.bool_()))
