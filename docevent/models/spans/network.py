"""An encoder, and a head that scores every short span of a passage for each label."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, gelu, pad, softplus

from docevent.models import devices
from docevent.models.spans.questions import Place, Question

WIDEST = 40  # words in a span
_SIZE = 256
_DISTANCES = (-32, -16, -8, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 9, 17, 33)  # from the trigger
_PRIOR = -5.0  # nearly every span is no answer
_NEVER = -1e4


class Candidate(NamedTuple):
    score: float
    label: str
    place: Place


class Head(nn.Module):
    def __init__(self, hidden: int, types: int) -> None:
        super().__init__()
        self.first = nn.Linear(hidden, _SIZE)
        self.last = nn.Linear(hidden, _SIZE, bias=False)
        self.trigger = nn.Linear(hidden, _SIZE, bias=False)
        self.widths = nn.Parameter(torch.zeros(WIDEST, _SIZE))
        self.distances = nn.Parameter(torch.zeros(len(_DISTANCES) + 1, _SIZE))
        self.types = nn.Parameter(torch.randn(types, hidden)) if types else None
        self.label = nn.Linear(hidden, _SIZE + 1)  # a vector, and a bias

    def forward(
        self,
        first: Tensor,
        last: Tensor,
        trigger: Tensor,
        distance: Tensor,
        labels: Tensor,
        width: int,
    ) -> Tensor:
        # Not by indexing, whose gradient is summed in whatever order the threads arrive.
        starts = self.first(first) + self.trigger(trigger) + embedding(distance, self.distances)
        ends = pad(self.last(last), (0, 0, 0, width - 1)).unfold(1, width, 1).transpose(2, 3)
        spans = gelu(starts[:, :, None] + ends + self.widths[:width])  # [batch, words, width, size]
        vectors, bias = self.label(labels).split(_SIZE, -1)
        products = torch.einsum("bld,bwkd->blwk", vectors, spans) * _SIZE**-0.25
        return products + bias[..., None] + _PRIOR


class SpanNetwork(nn.Module):
    """A label's vector is its tokens' mean in the prompt or, for each of `types`, a learnt one."""

    def __init__(self, encoder: Any, passage_type: int, width: int, types: Sequence[str]) -> None:
        super().__init__()
        self.encoder, self.width, self.types = encoder, width, list(types)
        self.head = Head(encoder.config.hidden_size, len(types))
        self._passage_type = passage_type
        if hasattr(encoder, "pooler"):
            encoder.pooler = None  # DDP refuses a parameter that gets no gradient

    def freeze(self, share: float) -> None:
        """Fix the embeddings and this share of the layers, from the bottom."""
        lists = (each for each in self.encoder.modules() if isinstance(each, nn.ModuleList))
        layers = next(lists)
        lowest_trained = next(layers[int(share * len(layers))].parameters())
        for parameter in takewhile(lambda p: p is not lowest_trained, self.encoder.parameters()):
            parameter.requires_grad_(False)

    def forward(self, questions: Sequence[Question]) -> Tensor:
        """The summed loss. An answer must beat zero and all wrong spans, and zero must beat those.

        So a label may have no span or several, and zero divides them from the rest.
        """
        logits = self._logits(questions).flatten(2)  # [batch, labels, spans]
        answers = [(row, a) for row, question in enumerate(questions) for a in question.answers]
        right = torch.zeros(len(answers), logits.shape[2], dtype=torch.bool)
        for spans, (_, answer) in zip(right, answers, strict=True):
            spans[[first * self.width + stop - first - 1 for first, stop in answer.places]] = True
        right = right.to(logits.device)
        owners = (
            self._tensor([row for row, _ in answers]),
            self._tensor([a.label for _, a in answers]),
        )

        any_right = torch.zeros_like(logits).index_put(owners, right.float(), accumulate=True) > 0
        rivals = softplus(logits.masked_fill(any_right, _NEVER).logsumexp(2))  # with zero
        answer_logits = logits[owners].masked_fill(~right, _NEVER).logsumexp(1)
        return rivals.sum() + softplus(rivals[owners] - answer_logits).sum()

    @torch.no_grad()
    def candidates(self, questions: Sequence[Question], least: float) -> list[list[Candidate]]:
        """For each question, the spans that score `least` or more."""

        def select(batch: list[Question]) -> list[list[Candidate]]:
            scores = self._logits(batch).sigmoid()
            chosen = (scores >= least) & (scores > 0)
            if self.types:  # a trigger has one type
                chosen &= scores == scores.amax(1, keepdim=True)
            found: list[list[Candidate]] = [[] for _ in batch]
            pairs = zip(scores[chosen].tolist(), chosen.nonzero().tolist(), strict=True)
            for score, (row, label, first, extra) in pairs:
                place = first, first + extra + 1
                found[row].append(Candidate(score, batch[row].labels[label], place))
            return found

        self.eval()
        tokens = devices.encoder_tokens(self.encoder)
        return devices.map_by_length(select, questions, lambda each: each.length, tokens)

    def _logits(self, questions: Sequence[Question]) -> Tensor:
        """[batch, labels, first word, further words]"""
        words, real_words = self._padded([question.words for question in questions])
        states = self._states(questions, words[:, 0, 0])
        rows = torch.arange(len(questions), device=states.device)[:, None]
        first, last = states[rows, words[..., 0]], states[rows, (words[..., 1] - 1).clamp(min=0)]

        trigger = self._tensor([question.trigger for question in questions])[:, None]
        numbers = torch.arange(words.shape[1], device=states.device)
        offsets = numbers - numbers.clamp(trigger[..., 0], trigger[..., 1] - 1)
        offsets *= trigger[..., 0] < trigger[..., 1]
        distance = torch.bucketize(offsets, self._tensor(_DISTANCES), right=True)

        with torch.autocast(states.device.type, enabled=False):
            labels, real_labels = self._labels(questions, states)
            logits = self.head(first, last, _means(first, trigger), distance, labels, self.width)
        fits = pad(real_words, (0, self.width - 1)).unfold(1, self.width, 1)
        return logits.masked_fill(~(fits[:, None] & real_labels[..., None, None]), _NEVER)

    def _states(self, questions: Sequence[Question], passage_starts: Tensor) -> Tensor:
        ids, real = self._padded([question.ids for question in questions])
        inputs = {"input_ids": ids, "attention_mask": real}
        if self._passage_type:  # BERT tells a prompt from its passage by this, RoBERTa does not
            in_passage = torch.arange(ids.shape[1], device=ids.device) >= passage_starts[:, None]
            inputs["token_type_ids"] = in_passage * self._passage_type
        return self.encoder(**inputs).last_hidden_state.float()

    def _labels(self, questions: Sequence[Question], states: Tensor) -> tuple[Tensor, Tensor]:
        if self.head.types is None:
            places, real = self._padded([question.label_tokens for question in questions])
            return _means(states, places), real
        rows = {name: row for row, name in enumerate(self.types)}
        numbers, real = self._padded([[rows[name] for name in q.labels] for q in questions])
        return embedding(numbers, self.head.types), real

    def _padded(self, rows: Sequence[Sequence[Any]]) -> tuple[Tensor, Tensor]:
        return devices.pad_ids(rows, self.encoder.device)

    def _tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.long, device=self.encoder.device)


def _means(vectors: Tensor, places: Tensor) -> Tensor:
    """The mean of `vectors` [batch, length, size] in each of `places` [batch, count, 2]."""
    positions = torch.arange(vectors.shape[1], device=vectors.device)
    inside = ((places[..., :1] <= positions) & (positions < places[..., 1:])).float()
    return inside @ vectors / inside.sum(2, keepdim=True).clamp(min=1)
