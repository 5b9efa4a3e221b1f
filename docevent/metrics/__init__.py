"""Scores of predicted records against gold. `docs/scoring.md` defines each of them."""

from docevent.metrics.heads import heads_available
from docevent.metrics.scores import score

__all__ = ["heads_available", "score"]
