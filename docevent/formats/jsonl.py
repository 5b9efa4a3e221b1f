"""JSON Lines: one record a line, in UTF-8."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats.validation import Row
from docevent.records import Document
from docevent.storage import Location


def read(location: Location) -> Iterator[Row]:
    # Split the bytes: `str.splitlines` would also break at U+2028 inside a text.
    for number, line in enumerate(storage.read_bytes(location).splitlines(), start=1):
        place = f"{location}, line {number}"
        try:
            if text := line.decode("utf-8-sig").strip():
                record = json.loads(text)
                if "\\ud" in text.lower():  # an escaped surrogate is text only as one of a pair
                    json.dumps(record, ensure_ascii=False).encode()
                yield place, record
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise UserError(f"{place}: {half} is half of a character; remove it.") from None
        except UnicodeDecodeError:
            raise UserError(f"{place}: this is not UTF-8; save the file as UTF-8.") from None
        except json.JSONDecodeError as error:
            raise UserError(
                f"{place}: this is not one whole JSON object ({error.msg}: column {error.colno}). "
                "JSON Lines has one object on each line, with no brackets or commas around it."
            ) from None


def read_as(name: str, location: Location, convert: Callable[[Any], Any]) -> Iterator[Row]:
    """Read a corpus's own kind of JSON Lines, passing each line through `convert`."""
    for place, line in read(location):
        try:
            yield place, convert(line)
        except KeyError as error:
            raise UserError(f"{place}: this is not a {name} record: it lacks {error}.") from None
        except (IndexError, TypeError, ValueError) as error:
            raise UserError(f"{place}: this is not a {name} record: {error}.") from None


def write(documents: Iterable[Document], location: Location) -> None:
    with storage.writing(location) as stream:
        for document in documents:
            record = asdict(document, dict_factory=_without_unset)
            line = json.dumps(record, ensure_ascii=False, default=str).translate(_LINE_BREAKS)
            stream.write(f"{line}\n".encode())


# JSON allows these inside a string, but many readers of lines break at them.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _without_unset(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: value
        for name, value in fields
        if name in ("start", "end")
        or (value if name in ("meta", "mentions") else value is not None)
    }
