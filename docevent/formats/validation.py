"""From what a file holds to a `Document` that the rest of the package can trust."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from docevent.errors import UserError, explain
from docevent.records import Argument, Document, Event, Span

Row = tuple[str, Any]  # a place to name in errors, and the record found there

# pydantic takes a config only for a type that is not itself a dataclass, hence the tuple.
_DOCUMENT = TypeAdapter(
    tuple[Document], config=ConfigDict(extra="forbid", coerce_numbers_to_str=True)
)


def document_from(record: Any, place: str) -> Document:
    if not isinstance(record, dict):
        raise UserError(f"{place}: a record must be one JSON object on one line.")
    if "evt_triggers" in record and "id" not in record:
        raise UserError(f"{place}: this looks like RAMS; give the format as 'rams'.")
    if "event_mentions" in record and "id" not in record:
        raise UserError(f"{place}: this looks like WikiEvents; give the format as 'wikievents'.")
    record = _with_meta(record, Document, place)
    if isinstance(record.get("events"), list):
        record["events"] = [_with_meta(event, Event, place) for event in record["events"]]
    try:
        (document,) = _DOCUMENT.validate_python((record,))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"][1:]))
        raise UserError(f"{place}: {key}: {explain(fault)}.") from None
    for problem in _faults(document):
        raise UserError(f"{place}: {problem}.")
    return document


def _with_meta(record: Any, kind: type, place: str) -> Any:
    """Match field names in any letter case, and move the user's other fields into `meta`."""
    if not isinstance(record, dict):
        return record
    names = {field.name for field in fields(kind)}
    known, others = {}, {}
    for key, value in record.items():
        name = key.strip().lower()
        if key in names or (name in names and name not in record):
            known[name] = value
        else:
            others[key] = value
    meta = known.get("meta") or {}
    if not isinstance(meta, dict):
        return known
    for key in others.keys() & meta.keys():
        raise UserError(f"{place}: {key!r} stands both beside and inside meta; keep one.")
    return {**known, "meta": {**meta, **others}}


def _faults(document: Document) -> Iterator[str]:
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
