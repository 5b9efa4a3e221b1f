"""A linear SVM for each type, on TF-IDF vectors that S-BERT's may join."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from docevent import storage
from docevent.models.detection.decision import Decision
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.ngrams import KnownCounts, counter
from docevent.models.detection.terms import Terms
from docevent.models.embedding import Embed, Embedder
from docevent.settings import ClassifierSettings


@dataclass(frozen=True)
class Svm:
    terms: Terms
    embed: Embed | None
    weights: np.ndarray  # [features, types]
    biases: np.ndarray

    @classmethod
    def fit(
        cls,
        lessons: Lessons,
        settings: ClassifierSettings,
        embed: Embed | None,
        seed: int,
        counts: KnownCounts | None,
    ) -> Self:
        terms, vectors = Terms.fit(lessons.texts, lessons.labels, settings, counts)
        features = _joined(vectors, lessons.texts, embed, settings)
        planes = [
            _separate(features, true, len(lessons.types), settings, seed)
            for true in lessons.labels.T
        ]
        both = np.stack(planes, axis=1).astype(np.float32)
        return cls(terms, embed, both[:-1], both[-1])

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        features = _joined(self.terms(texts), texts, self.embed, self.terms.settings)
        return features.astype(np.float32) @ self.weights + self.biases

    def save(self, folder: Path) -> None:
        """Write all but S-BERT, which training does not change."""
        storage.write_json(folder / "terms.json", self.terms.vocabulary)
        arrays = {"terms": self.terms.weights, "weights": self.weights, "biases": self.biases}
        with storage.writing(folder / "svm.safetensors") as stream:
            stream.write(save(arrays))

    @classmethod
    def load(cls, folder: Path, settings: ClassifierSettings) -> Self:
        arrays = load_file(folder / "svm.safetensors")
        vocabulary = storage.read_json(folder / "terms.json")
        terms = Terms(vocabulary, counter(vocabulary, settings.ngrams), arrays["terms"], settings)
        embed = (
            Embedder(str(folder / "embedder"), settings.precision) if settings.embedder else None
        )
        return cls(terms, embed, arrays["weights"], arrays["biases"])


def train_svm(
    lessons: Lessons,
    settings: ClassifierSettings,
    embed: Embed | None,
    seed: int,
    counts: KnownCounts | None = None,
) -> tuple[Svm, Decision, float]:
    """The SVM, its decision rule, and their dev macro-F1. `counts` limits it to their texts."""
    svm = Svm.fit(lessons, settings, embed, seed, counts)
    scores = svm(lessons.dev_texts)
    decision = Decision.fit(lessons, scores)
    return svm, decision, decision.dev_score(lessons, scores)


def _joined(
    vectors: sparse.csr_matrix,
    texts: Sequence[str],
    embed: Embed | None,
    settings: ClassifierSettings,
) -> sparse.csr_matrix:
    if not embed:
        return vectors
    return sparse.hstack(
        [vectors, sparse.csr_matrix(settings.embedder_weight * embed(texts))], "csr"
    )


def _separate(
    features: sparse.csr_matrix,
    true: np.ndarray,
    types: int,
    settings: ClassifierSettings,
    seed: int,
) -> np.ndarray:
    """The weights, then the bias, that tell one type from the rest."""
    if true.all():
        return np.r_[np.zeros(features.shape[1]), 1.0]
    weight = len(true) / max(types, 2) / true.sum() if settings.balanced else 1.0
    svc = LinearSVC(C=settings.c, class_weight={0: 1.0, 1: weight}, random_state=seed % 2**32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        svc.fit(features, true.astype(int))
    return np.r_[svc.coef_[0], svc.intercept_]
