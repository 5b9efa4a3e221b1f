"""The table of formats, and which of them reads a file."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from docevent.errors import UserError, suggestion
from docevent.formats import (
    brat,
    content,
    docee,
    label_studio,
    objects,
    rams,
    sheets,
    table,
    wikievents,
)
from docevent.formats.sources import Input
from docevent.formats.validation import Row


@dataclass(frozen=True)
class Reader:
    read: Callable[[Input], Iterable[Row]]
    suffixes: tuple[str, ...] = ()  # of the files that it reads when no format is named


def _records(file: Input) -> Iterable[Row]:
    rows = objects.read(file.location)
    convert = _conversion(rows[: objects.HEAD])
    return convert(rows, file) if convert else rows


READERS = {
    "records": Reader(_records),
    "table": Reader(table.read, sheets.SUFFIXES),
    "brat": Reader(brat.read, (".txt", ".ann")),
    "label-studio": Reader(label_studio.read),
    "rams": Reader(rams.read),
    "wikievents": Reader(wikievents.read),
    "docee": Reader(docee.read),
}


def check_format(format: str) -> None:
    if format not in READERS:
        known = ", ".join(READERS)
        raise UserError(f"The format {format!r} is none of {known}.{suggestion(format, READERS)}")


def choose(location: str, format: str) -> Reader:
    by_suffix = {suffix: reader for reader in READERS.values() for suffix in reader.suffixes}
    named = READERS[format]
    return by_suffix.get(content.suffix(location), named) if format == "records" else named


def is_seekable(location: str, format: str) -> bool:
    """Whether each of its lines or rows is a whole record that can be read by itself."""
    return (
        choose(location, format) is READERS["records"]
        and objects.has_parts(location)
        and not _conversion(objects.head(location))
    )


def _conversion(head: Sequence[Row]) -> Callable[[Sequence[Row], Input], Iterable[Row]] | None:
    """None for records. Only the head decides, since a file that is streamed shows no more."""
    found = [record for _, record in head]
    if any(map(label_studio.is_task, found[:1])):
        return label_studio.records
    return table.records if table.are_rows(found) else None
