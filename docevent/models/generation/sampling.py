"""Top-k sampling (Fan et al. 2018) and top-p sampling (Holtzman et al. 2020)."""

from collections.abc import Callable, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor

from docevent.models.generation.decoder import Decoder, Rules
from docevent.models.generation.sequences import Sequences, branches

type Draw = Callable[[Tensor, Tensor], Tensor]  # logits and each row's number in (0, 1], to tokens


def sample(
    decoder: Decoder, rules: Rules, count: int, seeds: Sequence[str], draw: Draw
) -> list[list[list[int]]]:
    """`count` sequences for each document. Each draws on a stream of its own, so on no batch."""
    tokens, rows = decoder.start_tokens, branches(decoder.start_tokens, count)
    streams = [Random(f"{seed}/{number}") for seed in seeds for number in range(count)]
    numbers = [[1 - stream.random() for stream in streams] for _ in range(rules.max_length)]
    sequences = Sequences(rows, rules.end, rules.max_length)
    for position, uniform in enumerate(torch.tensor(numbers, device=tokens.device)):
        decoder.keep(rows)
        logits = rules.apply(decoder.logits(decoder.step(tokens[rows])), position)
        tokens = draw(logits, uniform[sequences.live])
        if not len(rows := sequences.extend(tokens)):
            break
    return sequences.by_document(count)


def top_k(logits: Tensor, uniform: Tensor, k: int) -> Tensor:
    """Draw among the k likeliest tokens."""
    best, tokens = logits.topk(min(k, logits.shape[1]))
    return tokens.gather(1, _draw(best.softmax(-1), uniform))[:, 0]


def top_p(logits: Tensor, uniform: Tensor, p: float) -> Tensor:
    """Draw among the fewest likeliest tokens whose probabilities reach p."""
    probabilities = logits.softmax(-1)
    rising = _sorted(probabilities)
    left_out = torch.searchsorted(rising.cumsum(-1), torch.full_like(logits[:, :1], 1 - p))
    least = rising.gather(1, left_out.clamp(max=logits.shape[1] - 1))
    return _draw(probabilities.mul_(probabilities >= least), uniform)[:, 0]


def _sorted(values: Tensor) -> Tensor:
    if values.device.type == "cpu":  # PyTorch's sort would cost more than the model's step
        return torch.from_numpy(np.sort(values.numpy()))
    return values.sort().values


def _draw(probabilities: Tensor, uniform: Tensor) -> Tensor:
    """One column of each row, by inverting its cumulative distribution: [rows, 1]."""
    cumulative = probabilities.cumsum(-1)
    return torch.searchsorted(cumulative, uniform[:, None] * cumulative[:, -1:])
