"""The stretches of a document that fit the model, and the way back from tokens to offsets."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from docevent.records import Span
from docevent.words import Word, token_ids


@dataclass(frozen=True)
class Window:
    """Consecutive whole words of `source`, the document's full text."""

    source: str
    words: Sequence[Word]

    @cached_property
    def ids(self) -> list[int]:
        return token_ids(self.words)

    @cached_property
    def boundaries(self) -> list[int]:
        """The token position at which each word starts, and then the end."""
        return [0, *accumulate(len(word.ids) for word in self.words)]

    @property
    def span(self) -> Span:
        return self.span_of(0, len(self.words)) if self.words else Span("", 0, 0)

    def around(self, anchor: Span, length: int) -> Window:
        """At most `length` tokens centred on `anchor`; one side gets what the other leaves."""
        first, stop = self.token_range(anchor)
        start = min((first + stop - length) // 2, self.boundaries[-1] - length)
        return self._cut(max(start, 0), length)

    def cover(self, length: int, overlap: int) -> Iterator[Window]:
        """The fewest equal windows of at most `length` tokens that leave nothing out."""
        rest = max(self.boundaries[-1] - overlap, 1)
        stride = math.ceil(rest / math.ceil(rest / (length - overlap)))
        for start in range(0, rest, stride):
            yield self._cut(start, stride + overlap)

    def marked(self, trigger: Span | None, marker: int) -> list[int]:
        """The token ids, with `marker` on both sides of the trigger."""
        if trigger is None:
            return self.ids
        first, stop = self.token_range(trigger)
        return [*self.ids[:first], marker, *self.ids[first:stop], marker, *self.ids[stop:]]

    def holds(self, span: Span) -> bool:
        start = span.end - len(span.text.lstrip())
        end = span.start + len(span.text.rstrip())
        return bool(self.words) and self.words[0].start <= start and end <= self.words[-1].end

    def ids_of(self, span: Span) -> list[int]:
        """The tokens of the words that `span` touches; none if it reaches out of the window."""
        return self.ids[slice(*self.token_range(span))] if self.holds(span) else []

    def find(self, ids: Sequence[int]) -> Iterator[Span]:
        """Every run of whole words that has these tokens."""
        for first, position in enumerate(self.boundaries[:-1]):
            if self.ids[position : position + len(ids)] == ids:
                stop = bisect_left(self.boundaries, position + len(ids))
                if self.boundaries[stop] == position + len(ids):
                    yield self.span_of(first, stop)

    def find_text(self, text: str) -> Iterator[Span]:
        """Every run of whole words that reads `text`."""
        ends = {word.end for word in self.words}
        for word in self.words:
            if self.source.startswith(text, word.start) and word.start + len(text) in ends:
                yield Span(text, word.start, word.start + len(text))

    def wording(self, first: int, stop: int) -> tuple[str, ...]:
        return tuple(self.source[word.start : word.end] for word in self.words[first:stop])

    def places_of(
        self, wordings: Collection[tuple[str, ...]]
    ) -> dict[tuple[str, ...], list[tuple[int, int]]]:
        """Every range of words that reads as one of `wordings`, from first to last."""
        words = self.wording(0, len(self.words)) if wordings else ()
        places: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        for width in set(map(len, wordings)):
            for first in range(len(words) - width + 1):
                if (wording := words[first : first + width]) in wordings:
                    places.setdefault(wording, []).append((first, first + width))
        return places

    def word_range(self, span: Span) -> tuple[int, int]:
        """The numbers of the words that `span` touches, half-open."""
        first = bisect_right(self.words, span.start, key=lambda word: word.end)
        return first, bisect_left(self.words, span.end, key=lambda word: word.start)

    def token_range(self, span: Span) -> tuple[int, int]:
        first, stop = self.word_range(span)
        return self.boundaries[first], self.boundaries[stop]

    def span_of(self, first: int, stop: int) -> Span:
        start, end = self.words[first].start, self.words[stop - 1].end
        return Span(self.source[start:end], start, end)

    def _cut(self, start: int, length: int) -> Window:
        first = bisect_left(self.boundaries, start)
        stop = bisect_right(self.boundaries, start + length) - 1
        return Window(self.source, self.words[first:stop])
