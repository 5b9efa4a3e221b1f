"""A file that is one JSON value: a list of objects, or just one."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats import columns, content
from docevent.formats.validation import Row
from docevent.storage import Location


def read(location: Location) -> Iterator[Row]:
    try:
        value = parse(content.read_text(location), str(location))
    except json.JSONDecodeError as error:
        place = f"{location}, line {error.lineno}"
        raise UserError(f"{place}: this is not JSON ({error.msg}: column {error.colno}).") from None
    for number, item in enumerate(items(value), start=1):
        yield f"{location}, item {number}", item


def parse(text: str, place: str) -> Any:
    value = json.loads(text)
    try:
        if "\\ud" in text.lower():  # an escaped surrogate is text only as one of a pair
            json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError as error:
        half = ascii(error.object[error.start])
        raise UserError(f"{place}: {half} is half of a character; remove it.") from None
    return value


def items(value: Any) -> list[Any]:
    """A list may be wrapped, as in `{"status": "ok", "articles": [...]}`."""
    if isinstance(value, dict) and "text" not in columns.recognize(value):
        lists = [each for each in value.values() if isinstance(each, list)]
        if len(lists) == 1 and not isinstance(value.get("data"), dict):  # else Label Studio's task
            return lists[0]
    return value if isinstance(value, list) else [value]


def write(values: Iterable[Any], location: Location) -> None:
    with storage.writing(location) as stream:
        stream.write(b"[")
        for number, value in enumerate(values):
            stream.write(f"{',' * bool(number)}\n{json.dumps(value, ensure_ascii=False)}".encode())
        stream.write(b"\n]\n")
