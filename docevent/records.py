"""The record that every stage reads and writes.

Offsets are half-open code points into `Document.text`. `None` in place of events or arguments
means "not annotated"; an empty tuple means "there are none".
"""

from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Span:
    text: str
    start: int
    end: int


@dataclass(frozen=True)
class Argument:
    """A role's filler. It has no offsets when its words are not in the document."""

    role: str
    text: str
    start: int | None = None
    end: int | None = None
    score: float | None = None
    mentions: tuple[Span, ...] = ()

    @property
    def span(self) -> Span | None:
        if self.start is None or self.end is None:
            return None
        return Span(self.text, self.start, self.end)


@dataclass(frozen=True)
class Event:
    type: str
    trigger: Span | None = None
    arguments: tuple[Argument, ...] | None = None
    score: float | None = None
    meta: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    title: str | None = None
    events: tuple[Event, ...] | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    source_id: str | None = None
    error: str | None = None


def merged_events(document: Document) -> list[Event]:
    """The document's events, with those that share a type and have no trigger made one.

    Nothing tells such events apart, so scoring and training both see their union.
    """
    triggered = []
    by_type: dict[str, Event] = {}
    for event in document.events or ():
        if event.trigger:
            triggered.append(event)
        elif event.type not in by_type:
            by_type[event.type] = event
        elif event.arguments is not None:
            first = by_type[event.type]
            arguments = dict.fromkeys((first.arguments or ()) + event.arguments)
            by_type[event.type] = replace(first, arguments=tuple(arguments))
    return triggered + list(by_type.values())
