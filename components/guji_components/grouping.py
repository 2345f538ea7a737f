"""Cut a stream into batches of bounded size."""

import sys
from collections.abc import Callable, Iterable, Iterator


def grouped[Item](
    items: Iterable[Item], weigh: Callable[[Item], int], weight: int, count: int = sys.maxsize
) -> Iterator[list[Item]]:
    """Close each batch when it reaches `weight`, or `count` items."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += weigh(item)
        if total >= weight or len(batch) >= count:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
