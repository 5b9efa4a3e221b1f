"""The bookkeeping of searches. It stays on the device, so a step need not wait for the host."""

from itertools import batched

import torch
from torch import Tensor

_STEPS_BETWEEN_LOOKS = 8


def patience(device: torch.device) -> int:
    """Steps between looks at what has ended. On a GPU a look costs more than a few idle rows."""
    return 1 if device.type == "cpu" else _STEPS_BETWEEN_LOOKS


def unfinished(ended: Tensor, steps: int, every: int) -> Tensor:
    """The rows that go on: all of them, unless it is time for a look."""
    if steps % every:
        return torch.arange(len(ended), device=ended.device)
    return (~ended).nonzero()[:, 0]


def until(end: int, tokens: list[int]) -> list[int]:
    return tokens[: tokens.index(end)] if end in tokens else tokens


class Sequences:
    """Each runs on its own until it ends."""

    def __init__(self, like: Tensor, end: int, max_length: int, every: int | None = None) -> None:
        """`like` has a token for each sequence."""
        self._tokens = like.new_full((len(like), max_length), end)
        self.live = torch.arange(len(like), device=like.device)  # the sequence that each row writes
        self._ended = torch.zeros_like(like, dtype=torch.bool)
        self._end, self._length, self._every = end, 0, every or patience(like.device)

    def extend(self, tokens: Tensor) -> Tensor:
        """Give each row's sequence its token, and return the rows that go on."""
        self._tokens[self.live, self._length] = tokens
        self._length += 1
        ended = self._ended | (tokens == self._end)
        rows = unfinished(ended, self._length, self._every)
        self.live, self._ended = self.live[rows], ended[rows]
        return rows

    def tokens(self) -> list[list[int]]:
        return [until(self._end, row) for row in self._tokens.tolist()]

    def by_document(self, count: int) -> list[list[list[int]]]:
        return [*map(list, batched(self.tokens(), count))]


def branches(rows: Tensor, count: int) -> Tensor:
    """The numbers of these rows' entries, each `count` times."""
    return torch.arange(len(rows) * count, device=rows.device) // count
