"""Character offsets for corpora that count in tokens."""

from itertools import accumulate
from typing import Any

from docevent.formats.validation import offset


class TokenizedText:
    """Tokens joined by single spaces."""

    def __init__(self, tokens: list[str]) -> None:
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, first: Any, stop: Any) -> dict[str, Any]:
        """The fields of a span over the tokens from `first` up to, but not including, `stop`."""
        first, stop = offset(first), offset(stop)
        if not 0 <= first < stop < len(self._starts):
            count = len(self._starts) - 1
            raise ValueError(f"a span at token {first} is empty or outside its {count} tokens")
        start, end = self._starts[first], self._starts[stop] - 1
        return {"text": self.text[start:end], "start": start, "end": end}
