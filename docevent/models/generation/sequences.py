"""The bookkeeping of searches in which each sequence runs on its own until it ends."""

import torch
from torch import Tensor


class Sequences:
    def __init__(self, count: int, end: int) -> None:
        self.tokens: list[list[int]] = [[] for _ in range(count)]  # without the end token
        self.live = list(range(count))  # the sequence that each row writes
        self._end = end

    def extend(self, tokens: Tensor) -> Tensor:
        """Give each row's sequence its token, and return the rows that go on."""
        rows = []
        for row, token in enumerate(tokens.tolist()):
            if token != self._end:
                self.tokens[self.live[row]].append(token)
                rows.append(row)
        self.live = [self.live[row] for row in rows]
        return torch.tensor(rows, dtype=torch.long, device=tokens.device)

    def by_document(self, count: int) -> list[list[list[int]]]:
        return [self.tokens[start : start + count] for start in range(0, len(self.tokens), count)]


def branches(rows: Tensor, count: int) -> Tensor:
    """What `Decoder.keep` takes to make `count` of each of these rows' entries."""
    return torch.arange(len(rows), device=rows.device).repeat_interleave(count)
