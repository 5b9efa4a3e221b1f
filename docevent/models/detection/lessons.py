"""Labelled documents as the texts and the label matrix that a detector learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from unicodedata import normalize

import numpy as np

from docevent.errors import UserError
from docevent.records import Document, event_types, titled_text
from docevent.settings import ClassifierSettings


@dataclass(frozen=True)
class Lessons:
    types: list[str]
    texts: list[str]
    labels: np.ndarray  # whether each text has each type
    dev: Sequence[Document]
    dev_texts: list[str]
    dev_labels: np.ndarray

    @classmethod
    def of(
        cls, train: Sequence[Document], dev: Sequence[Document], settings: ClassifierSettings
    ) -> Self:
        train, dev = ([d for d in each if d.events is not None] for each in (train, dev))
        check_learnable(train)
        types = sorted(frozenset[str]().union(*map(event_types, train)))

        def texts(documents: Sequence[Document]) -> list[str]:
            return [model_input(document, settings) for document in documents]

        def labels(documents: Sequence[Document]) -> np.ndarray:
            return np.array([[t in each for t in types] for each in map(event_types, documents)])

        return cls(types, texts(train), labels(train), dev, texts(dev), labels(dev))

    @property
    def exclusive(self) -> bool:
        """Whether each document has exactly one type, as in the paper."""
        return bool((self.labels.sum(1) == 1).all())

    @property
    def labels_everything(self) -> bool:
        return bool(self.labels.any(1).all())


def check_learnable(train: Sequence[Document]) -> None:
    if len(set(map(event_types, train))) < 2:
        raise UserError(
            "Every training document has the same types, so there is nothing to tell apart. "
            "Add documents of another type, or with `events: []`."
        )


def model_input(document: Document, settings: ClassifierSettings) -> str:
    """An accent is the same word whether it was saved with its letter or after it."""
    return normalize("NFC", titled_text(document) if settings.title else document.text)
