"""JSON Lines: one record a line, in UTF-8."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from dataclasses import is_dataclass
from io import BytesIO
from itertools import islice
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats import content, json_file
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import File, Location

_BYTES_IN_A_SHARD = 2**20


def read(location: Location) -> Iterator[Row]:
    return _rows(content.read_bytes(location), location, first=1)


def head(location: Location, count: int) -> Iterator[Row]:
    return _rows(b"".join(_first_lines(location, count)), location, first=1)


def has_lines(location: Location) -> bool:
    """Whether a `.json` file is JSON Lines, as Spark and others name it."""
    lines = [line.removeprefix(BOM_UTF8).strip() for line in _first_lines(location, 2)]
    return len(lines) > 1 and lines[0].startswith(b"{") and lines[0].endswith(b"}")


def _first_lines(location: Location, count: int) -> list[bytes]:
    with storage.reading(location) as stream:
        lines = BytesIO(content.read_bytes(location)) if content.is_gzipped(location) else stream
        return list(islice(filter(bytes.strip, lines), count))


def bounds(file: File) -> list[int]:
    return [*range(0, file.size, _BYTES_IN_A_SHARD), file.size]


def read_part(location: Location, start: int, stop: int) -> list[Document]:
    """The documents whose lines begin within these bytes."""
    with storage.reading(location) as stream:
        if start:
            stream.seek(start - 1)
            stream.readline(stop - start + 1)
        begin = stream.tell()
        lines = stream.read(stop - begin)
        if lines and not lines.endswith(b"\n"):
            lines += stream.readline()

        def documents(first: int) -> list[Document]:
            return [document_from(row, place) for place, row in _rows(lines, location, first)]

        try:
            return documents(first=1)
        except UserError:  # only a fault needs its line's number, so only then count the lines
            stream.seek(0)
            sizes = (
                min(_BYTES_IN_A_SHARD, begin - at) for at in range(0, begin, _BYTES_IN_A_SHARD)
            )
            return documents(1 + sum(stream.read(size).count(b"\n") for size in sizes))


def _rows(lines: bytes, location: Location, first: int) -> Iterator[Row]:
    # Split the bytes: `str.splitlines` would also break at U+2028 inside a text.
    for number, line in enumerate(lines.splitlines(), start=first):
        place = f"{location}, line {number}"
        try:
            if text := line.decode("utf-8-sig").strip():
                yield place, json_file.parse(text, place)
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


def encode(documents: Iterable[Document]) -> bytes:
    lines = "".join(f"{_ENCODER.encode(document)}\n" for document in documents)
    for character, escape in _LINE_BREAKS.items():
        lines = lines.replace(character, escape)
    return lines.encode()


def join(encoded: Iterable[bytes], location: Location) -> None:
    with storage.writing(location) as stream:
        for part in encoded:
            stream.write(part)


# JSON allows these inside a string, but many readers of lines break at them.
_LINE_BREAKS = {chr(code): f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def _as_json(value: Any) -> Any:
    """A record's fields without those that are unset. Anything else in `meta` becomes text."""
    if not is_dataclass(value):
        return str(value)
    return {
        name: field
        for name, field in vars(value).items()
        if name in ("start", "end")
        or (field if name in ("meta", "mentions") else field is not None)
    }


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_as_json)
