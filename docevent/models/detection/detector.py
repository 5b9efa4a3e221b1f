"""Finds a document's event types: score each type, then decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from docevent.models.detection.decision import Decision
from docevent.models.detection.lessons import model_input
from docevent.models.thresholds import Threshold
from docevent.records import Document
from docevent.settings import ClassifierSettings

type Scorer = Callable[[Sequence[str]], np.ndarray]  # texts to a score for each type


@dataclass(frozen=True)
class Detector:
    scorer: Scorer
    decision: Decision
    settings: ClassifierSettings

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with predicted events in place of its own. A blank one has none."""
        texts = [model_input(document, self.settings) for document in documents]
        legible = [text for text in texts if text.strip()]
        events = iter(self.decision.events(self.scorer(legible)) if legible else ())
        return [
            replace(document, events=next(events) if text.strip() else (), error=None)
            for document, text in zip(documents, texts, strict=True)
        ]

    def with_threshold(self, threshold: Threshold) -> Self:
        return replace(self, decision=self.decision.with_threshold(threshold))

    @classmethod
    def load(cls, folder: Path, settings: ClassifierSettings) -> Self:
        # Imported late: the SVM alone needs no torch, and an encoder no scikit-learn.
        decision = Decision.load(folder)
        if settings.is_svm:
            from docevent.models.detection.svm import Svm

            return cls(Svm.load(folder, settings), decision, settings)
        from docevent.models.detection.encoder import EncoderClassifier
        from docevent.models.precision import for_prediction

        exclusive = decision.calibration.offsets is None
        encoder = EncoderClassifier(
            str(folder / "encoder"), settings, list(decision.thresholds), exclusive
        )
        for_prediction(encoder.model, settings.precision)
        return cls(encoder.scores, decision, settings)
