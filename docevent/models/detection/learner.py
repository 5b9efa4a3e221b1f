"""The encoder as the training loop sees it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from docevent.models.detection.decision import Decision
from docevent.models.detection.detector import Detector
from docevent.models.detection.encoder import EncoderClassifier, Example, Windows
from docevent.models.detection.lessons import Lessons
from docevent.models.devices import Share
from docevent.settings import ClassifierSettings

_MOST_WINDOWS = 4  # in a training example, whose activations must all fit in memory


@dataclass(frozen=True)
class EncoderLessons:
    lessons: Lessons
    examples: list[Example]
    notes: list[str]

    @classmethod
    def of(cls, lessons: Lessons, settings: ClassifierSettings) -> Self:
        most = 1 if settings.truncate else _MOST_WINDOWS
        documents = Windows(settings.model, settings)(lessons.texts)
        examples = [
            Example(w[:most], row) for w, row in zip(documents, lessons.labels, strict=True)
        ]
        notes = []
        if cut := sum(len(windows) > most for windows in documents):
            reach = "its first window" if settings.truncate else f"{most} windows in training"
            notes.append(
                f"{cut:,} of {len(documents):,} training documents are cut: "
                f"the encoder reads only {reach}."
            )
        return cls(lessons, examples, notes)


class EncoderLearner:
    state = None
    fresh = ()  # the paper trains its new layer at the same rate
    detector: Detector | None = None  # as of the last dev score

    def __init__(
        self, data: EncoderLessons, settings: ClassifierSettings, saved: Path | None
    ) -> None:
        """Start from the pretrained model or, to resume, from the folder that `save` wrote."""
        name = str(saved / "encoder") if saved else settings.model
        self._lessons, self.examples, self._settings = data.lessons, data.examples, settings
        self.network = EncoderClassifier(name, settings, data.lessons.types, data.lessons.exclusive)

    def before_step(self, step: int, share: Share) -> None:
        """The encoder has no state but its weights."""

    def score_dev(self, share: Share) -> float:
        def rows(texts: Sequence[str]) -> list[np.ndarray]:
            return list(self.network.scores(texts)) if texts else []

        scores = np.stack(share(rows, self._lessons.dev_texts))
        decision = Decision.fit(self._lessons, scores)
        self.detector = Detector(self.network.scores, decision, self._settings)
        return decision.dev_score(self._lessons, scores)

    def save(self, folder: Path) -> None:
        self.network.save(folder / "encoder")
        if self.detector:
            self.detector.decision.save(folder)
