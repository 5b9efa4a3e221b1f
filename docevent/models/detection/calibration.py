"""From a model's scores to probabilities, fitted on dev.

Types that exclude each other get temperature scaling (Guo et al. 2017), which keeps their order.
Others get Platt scaling, with one slope for all and an offset for each.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit, log_softmax, softmax

_OFFSET_PENALTY = 0.5  # holds a type with few dev examples near the offset of the others


@dataclass(frozen=True)
class Calibration:
    scale: float
    offsets: list[float] | None  # none if the types exclude each other

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        scaled = self.scale * scores.astype(float)
        return softmax(scaled, axis=1) if self.offsets is None else expit(scaled + self.offsets)

    @classmethod
    def fit(cls, scores: np.ndarray, labels: np.ndarray, exclusive: bool) -> Self:
        scores = scores.astype(float)
        return (
            cls(_temperature(scores, labels), None) if exclusive else cls(*_platt(scores, labels))
        )


def _temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    # Platt's soft targets: a dev set with no error must not make the model certain.
    doubt = 1 / (len(labels) + 2)
    others = 1 - labels / labels.sum(1, keepdims=True).clip(min=1)
    targets = (1 - doubt) * (1 - others) + doubt * others / others.sum(1, keepdims=True)
    # A document with none of the types is one that the model should be unsure of.
    targets[~labels.any(1)] = 1 / labels.shape[1]

    def loss(log_scale: np.ndarray) -> float:
        return -(targets * log_softmax(np.exp(log_scale) * scores, axis=1)).sum(1).mean()

    return float(np.exp(minimize(loss, [0.0], bounds=[(-5, 10)]).x[0]))


def _platt(scores: np.ndarray, labels: np.ndarray) -> tuple[float, list[float]]:
    targets = np.where(labels, 1 - 1 / (labels.sum() + 2), 1 / ((~labels).sum() + 2))

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        scale, offsets = parameters[0], parameters[1:]
        logits, spread = scale * scores + offsets, offsets - offsets.mean()
        value = -(targets * log_expit(logits) + (1 - targets) * log_expit(-logits)).sum()
        errors = expit(logits) - targets
        gradient = np.r_[(errors * scores).sum(), errors.sum(0) + 2 * _OFFSET_PENALTY * spread]
        return value + _OFFSET_PENALTY * spread @ spread, gradient

    types = scores.shape[1]
    bounds = [(0.01, None), *[(None, None)] * types]
    scale, *offsets = minimize(loss, [1.0] + [0.0] * types, jac=True, bounds=bounds).x.tolist()
    return scale, offsets
