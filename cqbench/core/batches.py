"""Cuts a stream into batches of a bounded size, for the analyzers and for pages of LaTeX."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")


def batches_within(
    limit: int, items: Iterable[Item], size: Callable[[Item], int]
) -> Iterator[list[Item]]:
    """Consecutive items whose sizes add up to at most `limit`. A larger item goes alone."""
    batch: list[Item] = []
    total = 0
    for item in items:
        if batch and total + size(item) > limit:
            yield batch
            batch, total = [], 0
        batch.append(item)
        total += size(item)
    if batch:
        yield batch
