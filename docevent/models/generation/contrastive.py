"""Contrastive search (Su et al. 2022)."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from docevent.models.generation.decoder import Decoder, Rules
from docevent.models.generation.sequences import Sequences, branches


def contrastive_search(
    decoder: Decoder, rules: Rules, count: int, k: int, alpha: float
) -> list[list[list[int]]]:
    """`count` sequences for each document; the decoder must hold as many rows, in `k` copies.

    The search is deterministic, so the sequences branch at their first free token: each takes
    another of the likeliest.
    """
    sequences = Sequences(branches(decoder.start_tokens, count), rules.end, rules.max_length)
    hidden = decoder.step(decoder.start_tokens)
    context = hidden.new_zeros(len(hidden), rules.max_length + 1, hidden.shape[1])  # [rows, t, d]
    context[:, 0] = normalize(hidden, dim=-1)
    rows = torch.arange(len(hidden), device=hidden.device)  # where the decoder holds each row
    branching = 0 if rules.first is None else 1
    for position in range(rules.max_length):
        probabilities = rules.apply(decoder.logits(hidden), position).softmax(-1)
        confidence, candidates = probabilities.topk(count if position == branching else k)
        if position == branching:
            copies = branches(rows, count)
            rows, context = rows[copies], context[copies]
            confidence, candidates = confidence.view(-1, 1), candidates.view(-1, 1)
        decoder.keep(rows, candidates.shape[1])
        states = decoder.step(candidates.flatten()).unflatten(0, candidates.shape)
        best = contrastive_scores(confidence, states, context[:, : position + 1], alpha).argmax(-1)
        rows = torch.arange(len(best), device=best.device) * candidates.shape[1] + best
        tokens, hidden = candidates.flatten()[rows], states.flatten(0, 1)[rows]
        context[:, position + 1] = normalize(hidden, dim=-1)
        going = sequences.extend(tokens[branches(tokens, count if position < branching else 1)])
        if not len(going):
            break
        if position >= branching and len(going) < len(rows):
            rows, hidden, context = rows[going], hidden[going], context[going]
    return sequences.by_document(count)


def contrastive_scores(confidence: Tensor, states: Tensor, context: Tensor, alpha: float) -> Tensor:
    """The model's confidence in each candidate, less its degeneration penalty: [rows, k]."""
    penalty = (normalize(states, dim=-1) @ context.mT).amax(-1)
    return ((1 - alpha) * confidence - alpha * penalty).masked_fill(confidence == 0, -torch.inf)
