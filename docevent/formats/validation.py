"""From what a file holds to a `Document` that the rest of the package can trust."""

import difflib
import re
from dataclasses import fields
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from docevent.errors import UserError, explain
from docevent.formats import columns
from docevent.records import Document, Event, faults

type Row = tuple[str, Any]  # a place to name in errors, and the record or the UserError found there

# pydantic takes a config only for a type that is not itself a dataclass, hence the tuple.
_DOCUMENT = TypeAdapter(
    tuple[Document], config=ConfigDict(extra="forbid", coerce_numbers_to_str=True)
)


def document_from(record: Any, place: str) -> Document:
    if isinstance(record, UserError):
        raise record
    if isinstance(record, list) and record and isinstance(record[0], list):
        raise UserError(f"{place}: this looks like DocEE; give the format as 'docee'.")
    if not isinstance(record, dict):
        raise UserError(f"{place}: a record must be one JSON object on one line.")
    if "evt_triggers" in record and "id" not in record:
        raise UserError(f"{place}: this looks like RAMS; give the format as 'rams'.")
    if "event_mentions" in record and "id" not in record:
        raise UserError(f"{place}: this looks like WikiEvents; give the format as 'wikievents'.")
    names = set(map(columns.key, record))
    if "eventtype" in names and "events" not in names:  # in `meta`, a label would go unused
        raise UserError(
            f"{place}: this has an `event_type`, but the file began as records, which list their "
            "`events`. In a file of rows, the first row needs that field too."
        )
    record = _with_meta(_with_usual_names(record), Document, place)
    record["id"] = "" if record.get("id") is None else record["id"]  # reading gives it one
    if isinstance(record.get("events"), list):
        record["events"] = [_with_meta(event, Event, place) for event in record["events"]]
    try:
        (document,) = _DOCUMENT.validate_python((record,))
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"][1:]))
        raise UserError(f"{place}: {key}: {explain(fault)}.") from None
    for problem in faults(document):
        raise UserError(f"{place}: {problem}.")
    return document


def offset(value: Any) -> int:
    """For a reader that counts with it. A data frame may have saved 12 as 12.0 or "12"."""
    if not re.fullmatch(r"-?\d+(\.0)?", str(value)):
        raise ValueError(f"the offset {value!r} is not a whole number")
    return int(float(value))


def _with_usual_names(record: dict[str, Any]) -> dict[str, Any]:
    renamed = _renaming(tuple(record))
    return {renamed.get(name, name): value for name, value in record.items()}


@lru_cache
def _renaming(names: tuple[str, ...]) -> dict[str, str]:
    found = columns.recognize(names)
    return {found[f]: f for f in ("id", "text", "title") if f in found and f not in names}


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
    # Left in `meta`, misspelt labels would silently go unused.
    missing = names & {"events", "trigger", "arguments"} - known.keys()
    for key, value in others.items():
        if isinstance(value, dict | list) and (
            near := difflib.get_close_matches(key, missing, 1, 0.85)
        ):
            raise UserError(
                f"{place}: did you mean {near[0]!r} by {key!r}? If not, put it in meta."
            )
    if isinstance(known.get("arguments"), list):
        known["arguments"] = [_without_nulls(argument) for argument in known["arguments"]]
    meta = known.get("meta") or {}
    if not isinstance(meta, dict):
        return known
    for key in others.keys() & meta.keys():
        raise UserError(f"{place}: {key!r} stands both beside and inside meta; keep one.")
    return {**known, "meta": {**meta, **others}}


def _without_nulls(record: Any) -> Any:
    if not isinstance(record, dict):
        return record
    return {key: value for key, value in record.items() if value is not None}
