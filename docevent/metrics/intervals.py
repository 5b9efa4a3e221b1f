"""How far a score might move on another sample of documents."""

import numpy as np

_RESAMPLES = 2000


def f1_interval(documents: list[tuple[int, int, int]]) -> tuple[float, float]:
    """The 95% bootstrap interval, from each document's gold, predicted and correct counts."""
    counts, generator = np.array(documents), np.random.default_rng(0)
    totals = [generator.choice(counts, len(counts)).sum(0) for _ in range(_RESAMPLES)]
    gold, predicted, correct = np.transpose(totals)
    low, high = np.percentile(2 * correct / np.maximum(gold + predicted, 1), [2.5, 97.5])
    return float(low), float(high)
