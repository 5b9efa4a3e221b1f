"""The stretches of a document that fit the model, and the way back from tokens to offsets."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from docevent.models.arguments.vocabulary import Word, token_ids
from docevent.records import Span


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
        return self._span(0, len(self.words)) if self.words else Span("", 0, 0)

    def around(self, anchor: Span, length: int) -> "Window":
        """At most `length` tokens centred on `anchor`; one side gets what the other leaves."""
        first, stop = self._token_range(anchor)
        start = min((first + stop - length) // 2, self.boundaries[-1] - length)
        return self._cut(max(start, 0), length)

    def cover(self, length: int) -> Iterator["Window"]:
        """Windows of at most `length` tokens that overlap by a quarter and leave nothing out."""
        last = max(self.boundaries[-1] - length, 0)
        for start in [*range(0, last, length * 3 // 4), last]:
            yield self._cut(start, length)

    def marked(self, trigger: Span | None, marker: int) -> list[int]:
        """The token ids, with `marker` on both sides of the trigger."""
        if trigger is None:
            return self.ids
        first, stop = self._token_range(trigger)
        return [*self.ids[:first], marker, *self.ids[first:stop], marker, *self.ids[stop:]]

    def ids_of(self, span: Span) -> list[int]:
        """The tokens of the words that `span` touches; none if it reaches out of the window."""
        extent = self.span
        start = span.end - len(span.text.lstrip())
        end = span.start + len(span.text.rstrip())
        if start < extent.start or end > extent.end:
            return []
        first, stop = self._token_range(span)
        return self.ids[first:stop]

    def find(self, ids: Sequence[int]) -> Iterator[Span]:
        """Every run of whole words that has these tokens."""
        for first, position in enumerate(self.boundaries[:-1]):
            if self.ids[position : position + len(ids)] == ids:
                stop = bisect_left(self.boundaries, position + len(ids))
                if self.boundaries[stop] == position + len(ids):
                    yield self._span(first, stop)

    def find_text(self, text: str) -> Iterator[Span]:
        """Every run of whole words that reads `text`."""
        ends = {word.end for word in self.words}
        for word in self.words:
            if self.source.startswith(text, word.start) and word.start + len(text) in ends:
                yield Span(text, word.start, word.start + len(text))

    def _token_range(self, span: Span) -> tuple[int, int]:
        first = bisect_right(self.words, span.start, key=lambda word: word.end)
        stop = bisect_left(self.words, span.end, key=lambda word: word.start)
        return self.boundaries[first], self.boundaries[stop]

    def _cut(self, start: int, length: int) -> "Window":
        first = bisect_left(self.boundaries, start)
        stop = bisect_right(self.boundaries, start + length) - 1
        return Window(self.source, self.words[first:stop])

    def _span(self, first: int, stop: int) -> Span:
        start, end = self.words[first].start, self.words[stop - 1].end
        return Span(self.source[start:end], start, end)
