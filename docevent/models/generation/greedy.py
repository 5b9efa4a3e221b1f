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
    """Constraints run on the host, so with them each step waits for its tokens."""
    tokens = decoder.start_tokens
    sequences = Sequences(tokens, end, max_length, every=1 if constraints else None)
    chances = torch.zeros(len(tokens), max_length, device=tokens.device)
    for position in range(max_length):
        hidden = decoder.step(tokens)
        if constraints:
            live = [constraints[i] for i in sequences.live.tolist()]
            probabilities, tokens = _best_allowed(decoder, hidden, [c.allowed() for c in live])
            for constraint, token in zip(live, tokens.tolist(), strict=True):
                if token != end:
                    constraint.advance(token)
        else:
            probabilities, tokens = decoder.logits(hidden).softmax(-1).max(-1)
        chances[sequences.live, position] = probabilities
        if not len(rows := sequences.extend(tokens)):
            break
        if len(rows) < len(tokens):
            decoder.keep(rows)
            tokens = tokens[rows]
    pairs = zip(sequences.tokens(), chances.tolist(), strict=True)
    return [Generated(own, probabilities[: len(own)]) for own, probabilities in pairs]


def _best_allowed(
    decoder: Decoder, hidden: Tensor, allowed: list[list[int]]
) -> tuple[Tensor, Tensor]:
    """Score only the allowed tokens: a few dozen rows instead of the whole vocabulary."""
    candidates, real = pad_ids(allowed, hidden.device)  # [b, candidates]
    used, columns = candidates.unique(return_inverse=True)
    logits = decoder.logits(hidden, used).gather(1, columns)
    probabilities, best = logits.masked_fill(~real, -torch.inf).softmax(-1).max(-1)
    return probabilities, candidates.gather(1, best[:, None])[:, 0]
