"""Beam search, as transformers runs it with `early_stopping=True` and `length_penalty=1`."""

import torch
from torch import Tensor

from docevent.models.generation.decoder import Decoder, Rules
from docevent.models.generation.sequences import patience, unfinished, until


class _Ended:
    """Each document's best finished hypotheses, by their mean log-probability."""

    def __init__(self, documents: Tensor, size: int, rules: Rules) -> None:
        self._size, self._end = size, rules.end
        self._counts = torch.zeros_like(documents)
        self._scores = torch.full((len(documents), size), -torch.inf, device=documents.device)
        self._tokens = documents.new_zeros(len(documents), size, rules.max_length)

    def add(self, documents: Tensor, scores: Tensor, tokens: Tensor) -> None:
        """Those at -inf do not count, nor does any of a document that is done."""
        scores = scores.masked_fill(self.done(documents)[:, None], -torch.inf)
        self._counts[documents] += scores.isfinite().sum(1)
        self._scores[documents], best = _best(
            torch.cat([self._scores[documents], scores], 1), self._size
        )
        self._tokens[documents] = _take(torch.cat([self._tokens[documents], tokens], 1), best)

    def done(self, documents: Tensor) -> Tensor:
        return self._counts[documents] >= self._size

    def best(self) -> list[list[list[int]]]:
        pairs = zip(self._tokens.tolist(), self._counts.tolist(), strict=True)
        return [[until(self._end, tokens) for tokens in rows[:count]] for rows, count in pairs]


def beam_search(decoder: Decoder, rules: Rules, size: int) -> list[list[list[int]]]:
    """Each document's `size` best sequences, best first."""
    tokens = decoder.start_tokens
    documents = torch.arange(len(tokens), device=tokens.device)  # n of them are still searched
    ended = _Ended(documents, size, rules)
    totals = torch.zeros(len(tokens), 1, device=tokens.device)  # log-probabilities: [n, beams]
    written = tokens.new_zeros(len(tokens), 1, rules.max_length)
    for position in range(rules.max_length):
        scores = rules.apply(decoder.logits(decoder.step(tokens)).log_softmax(-1), position)
        top = scores.topk(size + 1)  # one of them may be the end
        candidates = (totals.reshape(-1, 1) + top.values).view(len(documents), -1)
        following = top.indices.view_as(candidates)
        extended = written.repeat_interleave(size + 1, 1)
        extended[..., position] = following

        values, best = _best(candidates, size)
        means = values.masked_fill(following.gather(1, best) != rules.end, -torch.inf) / (
            position + 1
        )
        ended.add(documents, means, _take(extended, best))

        values, best = _best(candidates.masked_fill(following == rules.end, -torch.inf), size)
        going = unfinished(ended.done(documents), position + 1, patience(tokens.device))
        if not len(going):
            break
        decoder.keep((going[:, None] * totals.shape[1] + best[going] // (size + 1)).flatten())
        documents, totals, written = documents[going], values[going], _take(extended, best)[going]
        tokens = written[..., position].flatten()
    return ended.best()


def _best(scores: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """As `topk`, with ties in a fixed order."""
    values, places = scores.sort(descending=True, stable=True)
    return values[:, :size], places[:, :size]


def _take(sequences: Tensor, places: Tensor) -> Tensor:
    return sequences.take_along_dim(places[..., None], 1)
