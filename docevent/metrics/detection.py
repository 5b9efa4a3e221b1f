"""Scores of which types each document has."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from docevent.metrics.counts import Counts
from docevent.records import Document, event_types

_BINS = 10


def detection_scores(pairs: Sequence[tuple[Document, Document]]) -> dict[str, Any]:
    """Those that apply, for each gold document paired with its prediction."""
    counts = Counts()
    confusion: Counter[tuple[str | None, str | None]] = Counter()
    false_events: list[int] = []  # in each event-free document
    outcomes: list[tuple[float, bool]] = []
    for gold, prediction in pairs:
        true, found = event_types(gold), event_types(prediction)
        counts.add(true, found, true & found)
        confusion.update(_cells(true, found))
        outcomes += [(score, name in true) for name, score in _best_scores(prediction).items()]
        if not true:
            false_events.append(len(found))
    scores: dict[str, Any] = {}
    if counts.gold:
        scores["detection"] = counts.macro()
        scores["detection_by_type"] = counts.by_name()
        scores["confusion"] = [
            {"gold": row, "predicted": column, "documents": confusion[row, column]}
            for row, column in sorted(confusion, key=lambda cell: (cell[0] or "", cell[1] or ""))
        ]
    if outcomes:
        scores["calibration_error"] = calibration_error(outcomes)
    if false_events:
        scores["false_events_per_1000"] = 1000 * sum(false_events) / len(false_events)
    return scores


def calibration_error(outcomes: Sequence[tuple[float, bool]]) -> float:
    """The gap between mean score and share right, over ten bins of scores weighted by size."""
    gaps: dict[int, float] = defaultdict(float)
    for score, right in outcomes:
        gaps[min(int(score * _BINS), _BINS - 1)] += score - right
    return sum(map(abs, gaps.values())) / len(outcomes)


def _cells(true: frozenset[str], found: frozenset[str]) -> Iterator[tuple[str | None, str | None]]:
    """Each missed type was confused with each false one. `None` stands for no type."""
    yield from ((name, name) for name in true & found)
    if true != found or not true:
        yield from product(true - found or [None], found - true or [None])


def _best_scores(document: Document) -> dict[str, float]:
    """Each type's highest score, of those that can be probabilities."""
    best: dict[str, float] = {}
    for event in document.events or ():
        if event.score is not None and 0 <= event.score <= 1:
            best[event.type] = max(event.score, best.get(event.type, 0.0))
    return best
