"""Keeps articles on other subjects from the trigger detector, which would find look-alikes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from docevent.models.detection.lessons import Lessons, model_input
from docevent.models.detection.svm import Svm
from docevent.models.model import Detection
from docevent.models.thresholds import Threshold
from docevent.records import Document, Event
from docevent.settings import ClassifierSettings

_SETTINGS = ClassifierSettings(embedder=None, title=False, min_df=1, focus=0.0)


def fit_screen(own: Sequence[Document], background: Sequence[Document], seed: int) -> Svm:
    """Scores a text above zero if it is more like the background."""
    train = [replace(document, events=()) for document in own]
    train += [replace(document, events=(Event("background"),)) for document in background]
    return Svm.fit(Lessons.of(train, [], _SETTINGS), _SETTINGS, None, seed, None)


@dataclass(frozen=True)
class Screened:
    screen: Svm
    detector: Detection

    @classmethod
    def load(cls, folder: Path, detector: Detection) -> Self:
        return cls(Svm.load(folder, _SETTINGS), detector)

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        passes = self.screen([model_input(each, _SETTINGS) for each in documents])[:, 0] <= 0
        pairs = list(zip(documents, passes, strict=True))
        found = iter(self.detector.predict([document for document, passed in pairs if passed]))
        return [next(found) if passed else replace(d, events=(), error=None) for d, passed in pairs]

    def with_threshold(self, threshold: Threshold) -> Self:
        return replace(self, detector=self.detector.with_threshold(threshold))
