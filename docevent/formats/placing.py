"""From a row's plain strings to an event with offsets."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from docevent.formats.finding import Finder
from docevent.formats.sheets import as_typed
from docevent.records import Span

JOINER = "; "  # between the fillers of one cell

_SEPARATORS = re.compile(r"[;|\r\n]")
_NOTHING = {"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "nan", "none", "null"}


def strings(cell: Any) -> list[str]:
    parts = cell if isinstance(cell, list) else _SEPARATORS.split(as_typed(cell))
    typed = (as_typed(part).strip() for part in parts)
    return [part for part in typed if part.casefold() not in _NOTHING]


def is_empty(cell: Any) -> bool:
    return not strings(cell)


def placed_event(
    type_: str,
    trigger_cell: str,
    cells: dict[str, Any],
    offsets: dict[str, Any],
    finder: Finder,
    taken: set[tuple[str, Span]],
    extra: dict[str, Any],
) -> dict[str, Any]:
    """`offsets` holds for the cells that have not been edited since docevent wrote them.

    `taken` gathers the document's triggers, so that two like rows stand for two events.
    """
    fillers = {
        role: _as_written(cell, offsets.get("roles", {}).get(role), finder.text)
        or list(_fillers(cell, finder))
        for role, cell in cells.items()
    }
    written = _as_written(trigger_cell, offsets.get("trigger"), finder.text)
    ((string, places),) = written or [(trigger_cell.strip(), finder.all(trigger_cell))]
    if not written and is_empty(string):
        string, places = "", []
    located = [spans for each in fillers.values() for _, spans in each if spans]

    def remoteness(span: Span) -> tuple[bool, int]:
        return (type_, span) in taken, sum(_gap(_nearest(each, span), span) for each in located)

    trigger = min(places, key=remoteness, default=None)
    event = {"type": type_, "trigger": trigger and vars(trigger), **extra}
    if trigger:
        taken.add((type_, trigger))
    elif string:
        event["meta"] = {**extra["meta"], "trigger": string}
    if cells and offsets.get("annotated", True):
        arguments = [
            {"role": role, **(vars(_nearest(spans, trigger)) if spans else {"text": text})}
            for role, each in fillers.items()
            for text, spans in each
        ]
        event["arguments"] = sorted(arguments, key=lambda a: (a.get("start", math.inf), a["role"]))
    return event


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
