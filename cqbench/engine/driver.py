"""Gets a result for every distinct input: from the cache, from a checkpoint, or from a worker."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from cqbench.core.locations import Location
from cqbench.core.paths import home
from cqbench.core.terminal import tell
from cqbench.engine.cache import Cache
from cqbench.engine.jobs import Job, Resources
from cqbench.engine.pool import run_shards
from cqbench.engine.shards import Partition, ShardQueue
from cqbench.engine.shelf import Shelf


@dataclass(frozen=True)
class Inputs:
    keys: Mapping[str, set[str]]  # by partition
    # A partition's rows, in batches. A key may come more than once.
    read: Callable[[str], Iterator[pa.Table]]
    name: str = "Distinct inputs"


def compute(
    job: Job, inputs: Inputs, resources: Resources, checkpoints: Location, scratch: Path
) -> Shelf:
    """The caller deletes `checkpoints` once the results are safe; until then a rerun resumes."""
    shelf = Shelf(scratch / "shelf")
    cache, checkpoint = Cache(Location.of(home() / "cache")), Cache(checkpoints)
    fingerprints = {partition: job.fingerprint(partition) for partition in inputs.keys}
    uncached: dict[str, list[int]] = defaultdict(list)
    partitions, cached, resumed = {}, 0, 0
    for partition, keys in inputs.keys.items():
        wanted = set(keys)
        for rows in cache.claim(fingerprints[partition], wanted) if resources.cache else ():
            shelf.put(rows)
            cached += len(rows)
        for rows in checkpoint.claim(fingerprints[partition], wanted):
            uncached[partition].append(shelf.put(rows))
            resumed += len(rows)
        if wanted:
            partitions[partition] = Partition(
                len(wanted), _once_each(inputs.read(partition), wanted)
            )

    def keep(partition: str, rows: pa.Table) -> None:
        checkpoint.keep(fingerprints[partition], rows)
        uncached[partition].append(shelf.put(rows))

    queue = ShardQueue(job, partitions, resources.shard_size)
    sources = {"to analyze": queue.total, "cached": cached, "resumed": resumed}
    counts = ", ".join(f"{count:,} {source}" for source, count in sources.items() if count)
    tell(f"{inputs.name}: {counts}.")
    if partitions:
        run_shards(job, queue, resources, keep)
    try:
        for partition, numbers in uncached.items() if resources.cache else ():
            for rows in shelf.merged(numbers):
                cache.keep(fingerprints[partition], rows.filter(pc.is_null(rows["failure"])))
    except OSError as error:  # the results are still to be saved, and they need no cache
        tell(f"Could not add to the cache in {cache.folder}: {error}")
    return shelf


def _once_each(batches: Iterator[pa.Table], wanted: set[str]) -> Iterator[pa.Table]:
    for batch in batches:
        is_first = []
        for key in batch["key"].to_pylist():
            is_first.append(key in wanted)
            wanted.discard(key)
        yield batch.filter(pa.array(is_first, pa.bool_()))
