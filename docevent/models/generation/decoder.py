"""What a search needs of a model, and the rules that its sequences obey."""

from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor


class Decoder(Protocol):
    """The state of a batch of sequences, its rows. It starts with one row for each document."""

    start_tokens: Tensor

    def step(self, tokens: Tensor) -> Tensor:
        """Feed each row one token, and return the last layer's states: [rows, d]."""

    def logits(self, hidden: Tensor, among: Tensor | None = None) -> Tensor:
        """In fp32, over the vocabulary or over these tokens only."""

    def keep(self, rows: Tensor, copies: int = 1) -> None:
        """Go on with these rows, still grouped by document. A row named twice branches.

        So do `copies`, for one step only: the next call keeps at most one of each row's.
        """


@dataclass(frozen=True)
class Rules:
    """Lengths count every generated token, `first` and `end` too."""

    end: int
    max_length: int
    min_length: int = 0  # tokens before `end` may come
    first: int | None = None  # a token that every sequence starts with

    def apply(self, scores: Tensor, position: int) -> Tensor:
        """Logits or log-probabilities, [rows, vocabulary], with what is ruled out at -inf."""
        last = position == self.max_length - 1
        forced = self.end if last else self.first if position == 0 else None
        if forced is not None:
            scores.fill_(-torch.inf)[:, forced] = 0
        elif position < self.min_length:
            scores[:, self.end] = -torch.inf
        return scores
