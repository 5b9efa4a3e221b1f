"""From a document's scores to its events."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from docevent import storage
from docevent.metrics.detection import detection_scores
from docevent.models.detection.calibration import Calibration
from docevent.models.detection.lessons import Lessons
from docevent.models.thresholds import Threshold, by_type
from docevent.records import Event

_FILE = "decision.json"
_CANDIDATES = sorted((step / 100 for step in range(1, 100)), key=lambda each: abs(each - 0.5))
_EXAMPLES_FOR_OWN_THRESHOLD = 10


@dataclass(frozen=True)
class Decision:
    calibration: Calibration
    thresholds: dict[str, float]  # by type, in the order of the scores
    fallbacks: list[str]  # types that are given below their threshold, if they are the likeliest

    @classmethod
    def fit(cls, lessons: Lessons, dev_scores: np.ndarray) -> Self:
        labels = lessons.dev_labels
        calibration = Calibration.fit(dev_scores, labels, lessons.exclusive)
        if lessons.exclusive:
            thresholds = [1.0] * len(lessons.types)  # so the likeliest type is the only one
        else:
            probabilities = calibration(dev_scores)
            shared = _best_threshold(probabilities, labels)
            thresholds = [
                _best_threshold(column, true)
                if true.sum() >= _EXAMPLES_FOR_OWN_THRESHOLD
                else shared
                for column, true in zip(probabilities.T, labels.T, strict=True)
            ]
        fallbacks = lessons.types if lessons.labels_everything else []
        return cls(calibration, dict(zip(lessons.types, thresholds, strict=True)), fallbacks)

    def events(self, scores: np.ndarray) -> list[tuple[Event, ...]]:
        """Each row's events, the likeliest first."""
        types = list(self.thresholds)
        probabilities = self.calibration(scores)
        chosen = probabilities >= list(self.thresholds.values())
        likeliest = probabilities.argmax(1)
        chosen[np.arange(len(chosen)), likeliest] |= np.isin(types, self.fallbacks)[likeliest]
        return [
            tuple(Event(types[i], score=float(row[i])) for i in (-row).argsort() if mask[i])
            for row, mask in zip(probabilities, chosen, strict=True)
        ]

    def dev_score(self, lessons: Lessons, dev_scores: np.ndarray) -> float:
        """Macro-F1."""
        found = zip(lessons.dev, self.events(dev_scores), strict=True)
        pairs = [(gold, replace(gold, events=events)) for gold, events in found]
        return detection_scores(pairs)["detection"]["f1"]

    def with_threshold(self, threshold: Threshold) -> Self:
        """A type that is given a threshold is never reported below it."""
        given = by_type(threshold, self.thresholds)
        fallbacks = [name for name in self.fallbacks if name not in given]
        return replace(self, thresholds={**self.thresholds, **given}, fallbacks=fallbacks)

    def save(self, folder: Path) -> None:
        storage.write_json(folder / _FILE, asdict(self))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = storage.read_json(folder / _FILE)
        return cls(**saved | {"calibration": Calibration(**saved["calibration"])})


def _best_threshold(probabilities: np.ndarray, true: np.ndarray) -> float:
    """The one with the best F1; of several, the nearest to a half."""

    def f1(threshold: float) -> float:
        chosen = probabilities >= threshold
        return 2 * (chosen & true).sum() / max(1, chosen.sum() + true.sum())

    return max(_CANDIDATES, key=f1)
