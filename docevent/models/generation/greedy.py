"""Greedy search, free or under a constraint for each sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor

from docevent.models.devices import pad_ids
from docevent.models.generation.decoder import Decoder
from docevent.models.generation.sequences import Sequences


class Constraint(Protocol):
    def allowed(self) -> list[int]:
        """The tokens that may come next: at least one, and none twice."""

    def advance(self, token: int) -> None: ...


@dataclass
class Generated:
    """A sequence without its end token. Probabilities are among the allowed tokens."""

    tokens: list[int] = field(default_factory=list)
    probabilities: list[float] = field(default_factory=list)


def greedy(
    decoder: Decoder, end: int, max_length: int, constraints: Sequence[Constraint] = ()
) -> list[Generated]:
    tokens = decoder.start_tokens
    sequences = Sequences(len(tokens), end)
    results = [Generated(each) for each in sequences.tokens]
    for _ in range(max_length):
        hidden = decoder.step(tokens)
        if constraints:
            allowed = [constraints[i].allowed() for i in sequences.live]
            probabilities, tokens = _best_allowed(decoder, hidden, allowed)
        else:
            probabilities, tokens = decoder.logits(hidden).softmax(-1).max(-1)
        rows = sequences.extend(tokens)
        for i, probability in zip(sequences.live, probabilities[rows].tolist(), strict=True):
            results[i].probabilities.append(probability)
            if constraints:
                constraints[i].advance(results[i].tokens[-1])
        if not sequences.live:
            break
        if len(rows) < len(tokens):
            decoder.keep(rows)
            tokens = tokens[rows]
    return results


def _best_allowed(
    decoder: Decoder, hidden: Tensor, allowed: list[list[int]]
) -> tuple[Tensor, Tensor]:
    """Score only the allowed tokens: a few dozen rows instead of the whole vocabulary."""
    candidates, real = pad_ids(allowed, hidden.device)  # [b, candidates]
    used, columns = candidates.unique(return_inverse=True)
    logits = decoder.logits(hidden, used).gather(1, columns)
    probabilities, best = logits.masked_fill(~real, -torch.inf).softmax(-1).max(-1)
    return probabilities, candidates.gather(1, best[:, None])[:, 0]
