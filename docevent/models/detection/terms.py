"""TF-IDF vectors of word n-grams."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from docevent.errors import UserError
from docevent.settings import ClassifierSettings

# scikit-learn's words, except that scripts with no spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han
_WORD = rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}"


@dataclass(frozen=True)
class Terms:
    vocabulary: list[str]
    weights: np.ndarray  # for each term
    settings: ClassifierSettings

    @classmethod
    def fit(
        cls, texts: Sequence[str], labels: np.ndarray, settings: ClassifierSettings
    ) -> tuple[Self, sparse.csr_matrix]:
        """The terms of these texts, and the texts' vectors."""
        counter = _counter(settings, min_df=settings.min_df, max_df=settings.max_df)
        try:
            counts = counter.fit_transform(texts)
        except ValueError:
            raise UserError(
                f"No term is in at least {settings.min_df} training documents and at most "
                f"{settings.max_df:.0%} of them. Add documents, or lower detector.min_df."
            ) from None
        weights = 1 + np.log((1 + len(texts)) / (1 + counts.getnnz(axis=0)))  # the smoothed IDF
        if settings.focus:
            weights *= correlations(_vectors(counts, weights, settings), labels) ** settings.focus
        terms = cls(counter.get_feature_names_out().tolist(), weights, settings)
        return terms, _vectors(counts, weights, settings)

    def __call__(self, texts: Sequence[str]) -> sparse.csr_matrix:
        return _vectors(self._counter.transform(texts), self.weights, self.settings)

    @cached_property
    def _counter(self) -> CountVectorizer:
        return _counter(self.settings, vocabulary=self.vocabulary)


def correlations(vectors: sparse.csr_matrix, labels: np.ndarray) -> np.ndarray:
    """Each term's highest Pearson correlation with a type, or 0 if none is positive."""
    mean = np.asarray(vectors.mean(axis=0))[0]
    deviation = np.sqrt((np.asarray(vectors.power(2).mean(axis=0))[0] - mean**2).clip(min=1e-12))
    standard = (labels - labels.mean(0)) / labels.std(0).clip(min=1e-12)
    return (vectors.T @ standard).max(1).clip(min=0) / len(labels) / deviation


def _counter(settings: ClassifierSettings, **options: object) -> CountVectorizer:
    return CountVectorizer(token_pattern=_WORD, ngram_range=(1, settings.ngrams), **options)


def _vectors(
    counts: sparse.csr_matrix, weights: np.ndarray, settings: ClassifierSettings
) -> sparse.csr_matrix:
    vectors = counts.astype(float)
    if settings.sublinear:
        vectors.data = 1 + np.log(vectors.data)
    vectors.data *= weights[vectors.indices]
    return normalize(vectors, copy=False)
