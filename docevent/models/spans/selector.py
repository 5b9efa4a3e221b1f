"""A network with all that it needs to read text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from docevent.models.spans.network import Candidate, SpanNetwork
from docevent.models.spans.questions import Question
from docevent.models.spans.reader import Reader
from docevent.models.windows import Window


@dataclass(frozen=True)
class Shape:
    """What the training data decided."""

    width: int  # the most words in a span
    types: Sequence[str] = ()  # that a trigger may have, in any corpus that was trained on
    context: int = 0  # tokens read on each side of a trigger; 0 if training had no triggers
    threshold: float = 0.5


@dataclass(frozen=True)
class Selector:
    reader: Reader
    network: SpanNetwork
    shape: Shape

    def ask(
        self,
        whole: Sequence[Window],
        asked: Sequence[Sequence[tuple[Window, Question]]],
        least: float,
    ) -> list[list[Candidate]]:
        """For each text, its questions' candidates, best first, placed among all its words."""
        questions = [question for each in asked for _, question in each]
        answers = iter(self.network.candidates(questions, least))
        results = []
        for text, each in zip(whole, asked, strict=True):
            candidates = []
            for window, _ in each:
                shift, _ = text.word_range(window.span)
                for score, label, (first, stop) in next(answers):
                    candidates.append(Candidate(score, label, (first + shift, stop + shift)))
            results.append(sorted(candidates, reverse=True))
        return results


def disjoint(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    """Those that share no word with an earlier one that was kept."""
    taken: set[int] = set()
    for candidate in candidates:
        if taken.isdisjoint(words := range(*candidate.place)):
            taken.update(words)
            yield candidate
