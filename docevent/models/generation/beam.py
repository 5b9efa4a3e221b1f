"""Beam search, as transformers runs it with `early_stopping=True` and `length_penalty=1`."""

from dataclasses import dataclass, field

import torch

from docevent.models.generation.decoder import Decoder, Rules


@dataclass(frozen=True)
class _Hypothesis:
    score: float  # the log-probability
    tokens: tuple[int, ...]
    row: int = 0  # the decoder's row that holds all its tokens but the last


@dataclass
class _Beam:
    """One document's search. It ends once `size` hypotheses have."""

    size: int
    live: list[_Hypothesis]
    ended: list[_Hypothesis] = field(default_factory=list)

    def advance(self, candidates: list[_Hypothesis], end: int) -> None:
        ranked = sorted((c for c in candidates if c.score > -torch.inf), key=lambda c: -c.score)
        self.ended += [each for each in ranked[: self.size] if each.tokens[-1] == end]
        going = [each for each in ranked if each.tokens[-1] != end]
        self.live = going[: self.size] if len(self.ended) < self.size else []

    def best(self) -> list[list[int]]:
        ranked = sorted(self.ended, key=lambda each: -each.score / len(each.tokens))
        return [list(each.tokens[:-1]) for each in ranked[: self.size]]


def beam_search(decoder: Decoder, rules: Rules, size: int) -> list[list[list[int]]]:
    """Each document's `size` best sequences, by their mean log-probability, best first."""
    tokens = decoder.start_tokens
    beams = [_Beam(size, [_Hypothesis(0.0, ())]) for _ in tokens]
    for position in range(rules.max_length):
        scores = rules.apply(decoder.logits(decoder.step(tokens)).log_softmax(-1), position)
        top = scores.topk(size + 1)  # one of them may be the end
        rows = enumerate(zip(top.values.tolist(), top.indices.tolist(), strict=True))
        for beam in beams:
            candidates = [
                _Hypothesis(parent.score + score, (*parent.tokens, token), row)
                for parent, (row, best) in zip(beam.live, rows, strict=False)
                for score, token in zip(*best, strict=True)
            ]
            beam.advance(candidates, rules.end)
        if not (live := [each for beam in beams for each in beam.live]):
            break
        decoder.keep(tokens.new_tensor([each.row for each in live]))
        tokens = tokens.new_tensor([each.tokens[-1] for each in live])
    return [beam.best() for beam in beams]
