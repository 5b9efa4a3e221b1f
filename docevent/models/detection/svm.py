"""A linear SVM for each type, on TF-IDF vectors that S-BERT's may join."""

import warnings
from collections.abc import Iterable, Sequence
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
        both = np.ascontiguousarray(_planes(features, lessons, settings, seed).T, np.float32)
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


def _planes(
    features: sparse.csr_matrix, lessons: Lessons, settings: ClassifierSettings, seed: int
) -> np.ndarray:
    """For each type, the weights and then the bias that tell it from the rest."""
    labels = lessons.labels
    balanced = len(labels) / max(labels.shape[1], 2) / labels.sum(0)
    weights = balanced if settings.balanced else np.ones_like(balanced)

    def separate(classes: np.ndarray, weights: Iterable[float]) -> np.ndarray:
        if classes.all():
            return np.r_[np.zeros(features.shape[1]), 1.0][None]
        costs = {"C": settings.c, "class_weight": dict(enumerate(weights))}
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svc = LinearSVC(**costs, random_state=seed % 2**32).fit(features, classes)
        return np.c_[svc.coef_, svc.intercept_]

    if lessons.exclusive and len(weights) > 2:  # the same planes, but the features are copied once
        return separate(labels.argmax(1), weights)
    pairs = zip(labels.T.astype(int), weights, strict=True)
    return np.concatenate([separate(true, (1.0, weight)) for true, weight in pairs])
