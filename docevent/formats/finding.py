"""Where a string that someone typed stands in a text."""

import re
from collections import defaultdict
from functools import cached_property, lru_cache
from unicodedata import normalize

from docevent.records import Span
from docevent.words import WORD

_WHOLE_NUMBER = re.compile(r"\d+\.0")  # as a data frame saves 12 in a column with empty cells
_TYPED = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


class Finder:
    """It matches whole words, whatever their case, spacing and style of quotes."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[str, list[Span]] = {}

    def all(self, string: str) -> list[Span]:
        """In the order of the text. If some have the string's own letter case, only those."""
        if string not in self._found:
            spans = self._matches([_fold(word) for word in WORD.findall(string)])
            if not spans and _WHOLE_NUMBER.fullmatch(string):
                spans = self.all(string.removesuffix(".0"))
            exact = [span for span in spans if span.text.split() == string.split()]
            self._found[string] = exact or spans
        return self._found[string]

    def near(self, string: str, start: int) -> Span | None:
        """At `start`, or else nearest to it: tools count line ends and emoji in several ways."""
        if string and start >= 0 and self.text.startswith(string, start):
            return Span(string, start, start + len(string))
        return min(self.all(string), key=lambda span: abs(span.start - start), default=None)

    def _matches(self, wanted: list[str]) -> list[Span]:
        if not wanted:
            return []
        bounds, words, places = self._index
        rarest = min(range(len(wanted)), key=lambda i: len(places.get(wanted[i], ())))
        spans = []
        for place in places.get(wanted[rarest], ()):
            first = place - rarest
            if first >= 0 and words[first : first + len(wanted)] == wanted:
                start, end = bounds[first][0], bounds[first + len(wanted) - 1][1]
                spans.append(Span(self.text[start:end], start, end))
        return spans

    @cached_property
    def _index(self) -> tuple[list[tuple[int, int]], list[str], dict[str, list[int]]]:
        bounds = [match.span() for match in WORD.finditer(self.text)]
        words = [_fold(self.text[start:end]) for start, end in bounds]
        places = defaultdict(list)
        for number, word in enumerate(words):
            places[word].append(number)
        return bounds, words, places


@lru_cache(maxsize=100_000)
def _fold(word: str) -> str:
    return normalize("NFKC", word).casefold().translate(_TYPED)
