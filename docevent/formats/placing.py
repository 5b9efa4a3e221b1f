"""From a row's plain strings to an event with offsets."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from docevent.formats.cells import as_typed
from docevent.formats.finding import Finder
from docevent.records import Span

JOINER = "; "  # between the fillers of one cell

_TRIGGERS_COMPARED = 100  # with the fillers, where a long text has more matches
_SEPARATORS = re.compile(r"[;|\r\n]")
_NOTHING = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "none", "null"}


def strings(cell: Any) -> list[str]:
    parts = cell if isinstance(cell, list) else _SEPARATORS.split(as_typed(cell))
    typed = (as_typed(part).strip() for part in parts)
    return [part for part in typed if part.casefold() not in _NOTHING]


def is_empty(cell: Any) -> bool:
    return not strings(cell)


class Placer:
    """For one document. It remembers the triggers, so that two like rows stand for two events."""

    def __init__(self, text: str) -> None:
        self._finder = Finder(text)
        self._taken: set[tuple[str, Span | None]] = set()

    def event(
        self, type_: str, trigger_cell: str, cells: dict[str, Any], offsets: dict[str, Any]
    ) -> dict[str, Any]:
        """`offsets` holds for the cells that have not been edited since docevent wrote them."""
        finder = self._finder
        fillers = [
            (role, *filler)
            for role, cell in cells.items()
            for filler in _as_written(cell, offsets.get("roles", {}).get(role), finder.text)
            or _fillers(cell, finder)
        ]
        written = _as_written(trigger_cell, offsets.get("trigger"), finder.text)
        string = "" if is_empty(trigger_cell) else trigger_cell.strip()
        places = written[0][1] if written else finder.all(string)
        trigger = self._likeliest(type_, places, [spans for _, _, spans in fillers if spans])
        arguments = [
            {"role": role, **(vars(_nearest(spans, trigger)) if spans else {"text": text})}
            for role, text, spans in fillers
        ]
        arguments.sort(key=lambda each: (each.get("start", math.inf), each["role"]))
        is_annotated = arguments or offsets.get("annotated", bool(cells or offsets))
        return {
            "type": type_,
            "trigger": trigger and vars(trigger),
            "arguments": arguments if is_annotated else None,
            "meta": {"trigger": string} if string and not trigger else {},
        }

    def _likeliest(self, type_: str, places: list[Span], fillers: list[list[Span]]) -> Span | None:
        def remoteness(span: Span) -> int:
            return sum(_gap(_nearest(spans, span), span) for spans in fillers)

        free = [span for span in places if (type_, span) not in self._taken] or places
        if fillers and len(rarest := min(fillers, key=len)) < len(free) > _TRIGGERS_COMPARED:
            free = [_nearest(free, span) for span in rarest]
        trigger = min(free[:_TRIGGERS_COMPARED], key=remoteness, default=None)
        self._taken.add((type_, trigger))
        return trigger


def _fillers(cell: Any, finder: Finder) -> Iterator[tuple[str, list[Span]]]:
    """A cell is cut at its separators only if the text does not have it whole."""
    parts = strings(cell)
    if isinstance(cell, str) and len(parts) > 1 and finder.all(cell):
        parts = [cell.strip()]
    return ((part, finder.all(part)) for part in parts)


def _as_written(cell: Any, written: Any, text: str) -> list[tuple[str, list[Span]]]:
    """Each of `written` is a pair of offsets, or a string that has none."""
    found: list[tuple[str, list[Span]]] = []
    for each in written or ():
        match each:
            case [int(start), int(end)]:
                found.append((text[start:end], [Span(text[start:end], start, end)]))
            case _:
                found.append((str(each), []))
    return found if JOINER.join(string for string, _ in found) == cell else []


def _nearest(spans: list[Span], anchor: Span | None) -> Span:
    if not anchor:
        return spans[0]
    after = bisect_left(spans, anchor.start, key=lambda span: span.start)
    return min(spans[max(after - 1, 0) : after + 2], key=lambda span: _gap(span, anchor))


def _gap(one: Span, other: Span) -> int:
    return abs(max(one.start, other.start) - min(one.end, other.end))
