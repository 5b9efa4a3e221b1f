"""Documents as the page's script takes them: each event and argument with its kind of error."""

from collections.abc import Iterator, Sequence
from typing import Any

from docevent.metrics.matching import arguments_of, match_events
from docevent.records import Argument, Document, Event, Span

ERRORS = (
    "missed event",
    "false event",
    "wrong type",
    "wrong trigger",
    "missed argument",
    "false argument",
    "wrong role",
    "wrong span",
)

type Shown = dict[str, Any]


def alone(document: Document) -> Shown:
    return _document(document, [[_event(event) for event in document.events or ()]])


def compared(gold: Document, predicted: Document) -> Shown:
    """Events and arguments are matched as Arg-C matches them."""
    matches = list(match_events(gold, predicted, _is_same))
    missed = [match.gold for match in matches if match.gold and not match.predicted]
    false = [match.predicted for match in matches if match.predicted and not match.gold]
    sides: list[list[Shown]] = [[], []]
    for match in matches:
        if match.gold and match.predicted:
            for side, event in zip(sides, _matched(match.gold, match.predicted), strict=True):
                side.append(event)
    sides[0] += (_event(each, _event_error(each, false, "missed event")) for each in missed)
    sides[1] += (_event(each, _event_error(each, missed, "false event")) for each in false)
    return _document(predicted if predicted.error else gold, sides) | {"text": gold.text}


def _document(document: Document, sides: list[list[Shown]]) -> Shown:
    return {
        "id": document.id,
        "title": document.title,
        "text": document.text,
        "error": document.error,
        "sides": [sorted(side, key=lambda event: event["span"] or (-1,)) for side in sides],
    }


def _matched(gold: Event, predicted: Event) -> Iterator[Shown]:
    if gold.arguments is None or predicted.arguments is None:
        yield from map(_event, (gold, predicted))
        return
    arguments = arguments_of(gold, predicted)
    right = {(each.role, each.span) for each in arguments.found(_is_same)}
    missed, false = (
        [each for each in side if (each.role, each.span) not in right]
        for side in (arguments.gold, arguments.predicted)
    )
    for event, own, others, kind in (
        (gold, missed, false, "missed argument"),
        (predicted, false, missed, "false argument"),
    ):
        yield _event(event, None, {(a.role, a.span): _argument_error(a, others, kind) for a in own})


def _event(event: Event, error: str | None = None, errors: dict[Any, str] | None = None) -> Shown:
    arguments = [
        {
            "label": each.role,
            "text": each.text,
            "span": _offsets(each.span),
            "score": each.score and round(each.score, 2),
            "error": (errors or {}).get((each.role, each.span)),
        }
        for each in event.arguments or ()
    ]
    return {
        "label": event.type,
        "text": event.trigger.text if event.trigger else "",
        "span": _offsets(event.trigger),
        "score": event.score and round(event.score, 2),
        "error": error,
        "arguments": arguments,
    }


def _event_error(event: Event, others: Sequence[Event], otherwise: str) -> str:
    if any(other.trigger == event.trigger and other.type != event.type for other in others):
        return "wrong type"
    if any(other.type == event.type and _overlap(other.trigger, event.trigger) for other in others):
        return "wrong trigger"
    return otherwise


def _argument_error(argument: Argument, others: Sequence[Argument], otherwise: str) -> str:
    if argument.span and any(other.span == argument.span for other in others):
        return "wrong role"
    if any(other.role == argument.role and _overlap(other.span, argument.span) for other in others):
        return "wrong span"
    return otherwise


def _is_same(gold: Argument, predicted: Argument) -> bool:
    return predicted.span is not None and (gold.role, gold.span) == (predicted.role, predicted.span)


def _overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one.start < other.end and other.start < one.end)


def _offsets(span: Span | None) -> tuple[int, int] | None:
    return (span.start, span.end) if span else None
