"""Top-k sampling (Fan et al. 2018) and top-p sampling (Holtzman et al. 2020)."""

from collections.abc import Callable, Sequence
from random import Random

import torch
from torch import Tensor

from docevent.models.generation.decoder import Decoder, Rules
from docevent.models.generation.sequences import Sequences, branches

Draw = Callable[[Tensor, Sequence[Random]], Tensor]  # logits and each row's stream, to tokens


def sample(
    decoder: Decoder, rules: Rules, count: int, seeds: Sequence[str], draw: Draw
) -> list[list[list[int]]]:
    """`count` sequences for each document. Each draws on a stream of its own, so on no batch."""
    streams = [Random(f"{seed}/{number}") for seed in seeds for number in range(count)]
    sequences = Sequences(len(streams), rules.end)
    tokens, rows = decoder.start_tokens, branches(decoder.start_tokens, count)
    for position in range(rules.max_length):
        decoder.keep(rows)
        logits = rules.apply(decoder.logits(decoder.step(tokens[rows])), position)
        tokens = draw(logits, [streams[i] for i in sequences.live])
        rows = sequences.extend(tokens)
        if not sequences.live:
            break
    return sequences.by_document(count)


def top_k(logits: Tensor, streams: Sequence[Random], k: int) -> Tensor:
    """Draw among the k likeliest tokens."""
    best, tokens = logits.topk(min(k, logits.shape[1]))
    return tokens.gather(1, _draw(best.softmax(-1), streams))[:, 0]


def top_p(logits: Tensor, streams: Sequence[Random], p: float) -> Tensor:
    """Draw among the fewest likeliest tokens whose probabilities reach p.

    Sorting the vocabulary would cost as much as the model's step. A token is in that set if the
    likelier ones sum to less than p, so draw among all, and again for the few that are not.
    """
    probabilities = logits.softmax(-1)
    tokens = torch.empty_like(logits[:, 0], dtype=torch.long)
    rows = torch.arange(len(logits), device=logits.device)
    while len(rows):
        drawn = _draw(probabilities, [streams[row] for row in rows.tolist()])
        tokens[rows] = drawn[:, 0]
        likelier = probabilities.where(probabilities > probabilities.gather(1, drawn), 0)
        outside = likelier.sum(-1) >= p
        rows, probabilities = rows[outside], probabilities[outside]
    return tokens


def _draw(probabilities: Tensor, streams: Sequence[Random]) -> Tensor:
    """One column of each row, by inverting its cumulative distribution: [rows, 1]."""
    cumulative = probabilities.cumsum(-1)
    uniform = cumulative.new_tensor([[1 - stream.random()] for stream in streams])  # in (0, 1]
    return torch.searchsorted(cumulative, uniform * cumulative[:, -1:])
