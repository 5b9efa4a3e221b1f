"""TF-IDF vectors of word n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from docevent.errors import UserError
from docevent.models.detection.ngrams import Count, KnownCounts, counter
from docevent.settings import ClassifierSettings


@dataclass(frozen=True)
class Terms:
    vocabulary: list[str]
    count: Count
    weights: np.ndarray  # for each term
    settings: ClassifierSettings

    @classmethod
    def fit(
        cls,
        texts: Sequence[str],
        labels: np.ndarray,
        settings: ClassifierSettings,
        known: KnownCounts | None,
    ) -> tuple[Self, sparse.csr_matrix]:
        """The terms of these texts, and the texts' vectors."""
        every = known or KnownCounts(texts, settings.ngrams, settings.min_df)
        counts = every(texts)
        frequencies = counts.getnnz(axis=0)
        kept = (settings.min_df <= frequencies) & (frequencies <= settings.max_df * len(texts))
        if not kept.any():
            raise UserError(
                f"No term is in at least {settings.min_df} training documents and at most "
                f"{settings.max_df:.0%} of them. Add documents, or lower detector.min_df."
            )
        counts, vocabulary = counts[:, kept], list(compress(every.terms, kept))
        weights = 1 + np.log((1 + len(texts)) / (1 + frequencies[kept]))  # the smoothed IDF
        if settings.focus:
            weights *= correlations(_vectors(counts, weights, settings), labels) ** settings.focus
        count = partial(known, terms=kept) if known else counter(vocabulary, settings.ngrams)
        return cls(vocabulary, count, weights, settings), _vectors(counts, weights, settings)

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return _vectors(self.count(texts), self.weights, self.settings)


def correlations(vectors: sparse.csr_matrix, labels: np.ndarray) -> np.ndarray:
    """Each term's highest Pearson correlation with a type, or 0 if none is positive."""
    mean = np.asarray(vectors.mean(axis=0))[0]
    deviation = np.sqrt((np.asarray(vectors.power(2).mean(axis=0))[0] - mean**2).clip(min=1e-12))
    standard = (labels - labels.mean(0)) / labels.std(0).clip(min=1e-12)
    return (vectors.T @ standard).max(1).clip(min=0) / len(labels) / deviation


def _vectors(
    counts: sparse.csr_matrix, weights: np.ndarray, settings: ClassifierSettings
) -> sparse.csr_matrix:
    vectors = counts.astype(float)
    if settings.sublinear:
        vectors.data = 1 + np.log(vectors.data)
    vectors.data *= weights[vectors.indices]
    return normalize(vectors, copy=False)
