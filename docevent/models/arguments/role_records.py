"""The role record, `argument role argument role …`: how it is read, and what it may contain."""

from collections.abc import Container, Iterator, Sequence

from docevent.models.windows import Window


def parse(
    record: Sequence[int], roles: Container[int], separator: int
) -> Iterator[tuple[int, slice, int]]:
    """Algorithm 2. Yields each pair's event index, argument (as a slice of `record`) and role."""
    event = start = 0
    for position, token in enumerate(record):
        if token == separator:
            event, start = event + 1, position + 1
        elif token in roles:
            if start < position:
                yield event, slice(start, position), token
            start = position + 1


class Grammar:
    """Lets the decoder write only runs of the window's whole words, each with one of `roles`."""

    def __init__(self, window: Window, roles: Sequence[int], end: int) -> None:
        self._ids = window.ids
        self._word_starts = window.boundaries[:-1] if roles else []
        self._word_ends = set(window.boundaries)
        self._roles = roles
        self._end = end
        self._written: set[tuple[int, ...]] = set()
        self._looping = False
        self._argument: tuple[int, ...] = ()
        self._positions = self._word_starts  # where in the window the argument could go on

    def allowed(self) -> list[int]:
        if self._looping:
            return [self._end]
        tokens = list({self._ids[p] for p in self._positions if p < len(self._ids)})
        if not self._argument:
            return [*tokens, self._end]
        if not self._word_ends.isdisjoint(self._positions):
            tokens += self._roles
        return tokens

    def advance(self, token: int) -> None:
        if token in self._roles:
            # A decoder that repeats a pair has no more to say. Barring the repeat instead would
            # force it into a wrong role or a longer span.
            self._looping = (*self._argument, token) in self._written
            self._written.add((*self._argument, token))
            self._argument, self._positions = (), self._word_starts
        else:
            self._argument += (token,)
            self._positions = [p + 1 for p in self._positions if self._ids[p : p + 1] == [token]]
