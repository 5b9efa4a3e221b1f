"""Greedy search, free or under a constraint for each sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import torch
from torch import Tensor

from docevent.models.devices import pad_ids
from docevent.models.generation.t5 import T5Decoder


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
    decoder: T5Decoder, end: int, max_length: int, constraints: Sequence[Constraint] = ()
) -> list[Generated]:
    tokens = decoder.start_tokens
    results = [Generated() for _ in tokens]
    live = list(range(len(results)))
    for _ in range(max_length):
        hidden = decoder.step(tokens)
        if constraints:
            allowed = [constraints[i].allowed() for i in live]
            probabilities, tokens = _best_allowed(hidden, decoder.output_embeddings, allowed)
        else:
            logits = hidden @ decoder.output_embeddings.T
            probabilities, tokens = logits.float().softmax(-1).max(-1)
        for i, token, probability in zip(
            live, tokens.tolist(), probabilities.tolist(), strict=True
        ):
            if token != end:
                results[i].tokens.append(token)
                results[i].probabilities.append(probability)
                if constraints:
                    constraints[i].advance(token)
        rows = (tokens != end).nonzero()[:, 0]
        if len(rows) == 0:
            break
        if len(rows) < len(live):
            decoder.keep(rows)
            tokens, live = tokens[rows], [live[row] for row in rows.tolist()]
    return results


def _best_allowed(
    hidden: Tensor, embeddings: Tensor, allowed: list[list[int]]
) -> tuple[Tensor, Tensor]:
    """Score only the allowed tokens: a few dozen rows instead of the whole vocabulary."""
    candidates, real = pad_ids(allowed, hidden.device)  # [b, candidates]
    used, columns = candidates.unique(return_inverse=True)
    logits = (hidden @ embeddings[used].T).gather(1, columns).float()
    probabilities, best = logits.masked_fill(~real, -torch.inf).softmax(-1).max(-1)
    return probabilities, candidates.gather(1, best[:, None])[:, 0]
