"""Scores of predicted records against gold. `docs/scoring.md` defines each of them."""

from docevent.metrics.heads import heads_available
from docevent.metrics.scores import ACCURACIES, NAMES, document_counts, score

__all__ = ["ACCURACIES", "NAMES", "document_counts", "heads_available", "score"]
