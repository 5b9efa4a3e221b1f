"""The record that every stage reads and writes.

Offsets are half-open code points into `Document.text`. `None` in place of events or arguments
means "not annotated"; an empty tuple means "there are none".
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

LONGEST_TEXT = 10_000_000  # characters

_SURROGATE = re.compile("[\ud800-\udfff]")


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


def event_types(document: Document) -> frozenset[str]:
    return frozenset(event.type for event in document.events or ())


def mostly_triggered(documents: Iterable[Document]) -> bool:
    events = [event for document in documents for event in document.events or ()]
    return 2 * sum(event.trigger is not None for event in events) > len(events)


def without_triggers(document: Document) -> Document:
    events = document.events and tuple(replace(e, trigger=None) for e in document.events)
    return replace(document, events=events)


def titled_text(document: Document) -> str:
    """The text, with the title as its first sentence."""
    title = (document.title or "").strip()
    return f"{title}. {document.text}" if title else document.text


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


def faults(document: Document) -> Iterator[str]:
    """Each way in which a document breaks the rules of the record."""
    if len(document.text) > LONGEST_TEXT:
        yield f"the text has over {LONGEST_TEXT:,} characters, the most that a document may have"
    if half := _SURROGATE.search(titled_text(document)):
        yield f"{half.group()!a} is half of a character"
    for event in document.events or ():
        if not event.type.strip():
            yield "an event has an empty type"
        if event.trigger:
            yield from _span_faults(event.trigger, document.text)
        for argument in event.arguments or ():
            yield from _argument_faults(argument, document.text)


def _argument_faults(argument: Argument, text: str) -> Iterator[str]:
    if not argument.role.strip():
        yield f"the argument {argument.text!r} has an empty role"
    if (argument.start is None) != (argument.end is None):
        yield f"the argument {argument.text!r} needs both start and end, or neither"
    for span in filter(None, (argument.span, *argument.mentions)):
        yield from _span_faults(span, text)


def _span_faults(span: Span, text: str) -> Iterator[str]:
    if not 0 <= span.start < span.end <= len(text):
        yield (
            f"{span.text!r} has offsets {span.start} to {span.end}, which mark nothing "
            f"in a text of {len(text)} characters"
        )
    elif (found := text[span.start : span.end]) != span.text:
        yield (
            f"the text from {span.start} to {span.end} is {found!r}, not {span.text!r} "
            "(offsets count Unicode code points, and the end is exclusive)"
        )
