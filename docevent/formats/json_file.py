"""A file that is one JSON value: a list of objects, or just one."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats import content
from docevent.formats.validation import Row
from docevent.storage import Location


def read(location: Location) -> Iterator[Row]:
    try:
        value = json.loads(content.read_text(location))
    except json.JSONDecodeError as error:
        place = f"{location}, line {error.lineno}"
        raise UserError(f"{place}: this is not JSON ({error.msg}: column {error.colno}).") from None
    for number, item in enumerate(items(value), start=1):
        yield f"{location}, item {number}", item


def items(value: Any) -> list[Any]:
    """A list may be wrapped, as in `{"articles": [...]}`."""
    match list(value.values()) if isinstance(value, dict) else None:
        case [list() as inner]:
            return inner
    return value if isinstance(value, list) else [value]


def write(values: Iterable[Any], location: Location) -> None:
    with storage.writing(location) as stream:
        stream.write(b"[")
        for number, value in enumerate(values):
            stream.write(f"{',' * bool(number)}\n{json.dumps(value, ensure_ascii=False)}".encode())
        stream.write(b"\n]\n")
