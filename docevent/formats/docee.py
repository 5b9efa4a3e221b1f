"""DocEE (Tong et al. 2022): each of its releases, and the CSV that Vidaković et al. made of it."""

import json
from collections.abc import Iterator
from typing import Any

from docevent.errors import UserError
from docevent.formats import columns, content, json_file, sheets
from docevent.formats.finding import Finder
from docevent.formats.sources import Input
from docevent.formats.validation import Row
from docevent.storage import Location


def read(file: Input) -> Iterator[Row]:
    is_table = content.suffix(file.location) in sheets.SUFFIXES
    return _table(file.location) if is_table else _release(file.location)


def _release(location: Location) -> Iterator[Row]:
    shape = "[title, text, event_type, arguments]"
    for place, item in json_file.read(location):
        match item:
            case [str() | None as title, str(text), str(event_type), listed]:
                event = {"type": event_type, "arguments": _arguments(listed, text, place)}
                yield place, {"title": title or None, "text": text, "events": [event]}
            case _:
                raise UserError(f"{place}: this is not DocEE's {shape}.")


def _arguments(listed: Any, text: str, place: str) -> list[dict[str, Any]] | None:
    if listed is None:
        return None
    arguments, finder = [], Finder(text)
    try:
        for argument in json.loads(listed) if isinstance(listed, str) else listed:
            mentions = [m for m in argument.get("mention", [argument]) if m["text"].strip()]
            spans = [span for mention in mentions if (span := _locate(mention, finder))]
            if mentions:
                first = spans[0] if spans else {"text": mentions[0]["text"]}
                arguments.append({"role": argument["type"], **first, "mentions": spans[1:]})
    except KeyError as error:
        raise UserError(f"{place}: an argument lacks {error}.") from None
    except AttributeError, OverflowError, TypeError, ValueError:
        raise UserError(
            f"{place}: an argument needs words in `text` and a whole number in `start`."
        ) from None
    return arguments


def _locate(mention: dict[str, Any], finder: Finder) -> dict[str, Any] | None:
    """By `start` and the words: releases disagree on `end`, and some offsets are wrong."""
    span = finder.near(mention["text"].strip(), int(mention["start"]))
    return vars(span) if span else None


def _table(location: Location) -> Iterator[Row]:
    """Unlike in other tables, each row is a document, and no column is a role."""
    for place, row in sheets.read(location):
        if isinstance(row, UserError):
            raise row
        names = columns.recognize(row)
        id_, title, text, event_type = (
            row.pop(names.get(field), "") for field in ("id", "title", "text", "type")
        )
        yield (
            place,
            {
                "id": id_,
                "title": title or None,
                "text": text,
                "events": [{"type": event_type}] if event_type.strip() else None,
                "meta": {column: cell for column, cell in row.items() if cell},
            },
        )
