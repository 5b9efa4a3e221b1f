"""How far a score might move on another sample of documents: the bootstrap."""

from collections.abc import Mapping, Sequence

import numpy as np

from docevent.metrics.counts import Counts

_RESAMPLES = 2000


def resampled_f1(by_document: Sequence[Mapping[str, Counts]], score: str) -> np.ndarray:
    """The F1 of each resample. The draws are fixed, so two systems' results subtract in pairs."""
    documents, macro = [each[score] for each in by_document], score == "detection"
    names = sorted(frozenset[str]().union(*(each.gold for each in documents)))
    rows = [[each.of(n) for n in names] if macro else [each.totals()] for each in documents]
    counts, generator = np.array(rows, float), np.random.default_rng(0)  # [documents, names, 3]
    size = len(counts)
    draws = (
        np.bincount(generator.integers(size, size=size), None, size) for _ in range(_RESAMPLES)
    )
    gold, predicted, correct = np.stack([np.tensordot(each, counts, 1) for each in draws]).T
    f1 = 2 * correct / np.maximum(gold + predicted, 1)  # [names, resamples]
    return f1.sum(0) / np.maximum((gold > 0).sum(0), 1)


def interval(resampled: np.ndarray) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(low), float(high)
