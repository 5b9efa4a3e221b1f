"""Scores of predicted records against gold. `docs/scoring.md` defines each of them."""

from docevent.metrics.heads import heads_available
from docevent.metrics.scores import score

__all__ = ["NAMES", "heads_available", "score"]

NAMES = {
    "trigger_c": "Trigger-C",
    "arg_i": "Arg-I",
    "arg_c": "Arg-C",
    "head_c": "Head-C",
    "detection": "Detection (macro)",
}
