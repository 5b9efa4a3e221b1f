"""The order in which examples are seen."""

import random
from collections.abc import Sequence
from itertools import batched

_BATCHES_SORTED_TOGETHER = 32


def epoch_batches(lengths: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """Shuffled batches of example numbers, each of like lengths so that little is padding.

    They are global batches: every worker draws the same ones, however many workers there are.
    """
    generator = random.Random(f"{seed}/{epoch}")
    order = generator.sample(range(len(lengths)), len(lengths))
    batches: list[list[int]] = []
    for pool in batched(order, size * _BATCHES_SORTED_TOGETHER):
        batches += map(list, batched(sorted(pool, key=lengths.__getitem__), size))
    generator.shuffle(batches)
    return batches
