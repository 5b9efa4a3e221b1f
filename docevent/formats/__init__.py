"""Readers and writers of documents."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from types import ModuleType

from docevent.errors import UserError, suggestion
from docevent.formats import docee, jsonl, parquet, rams, sources, wikievents
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import File, Location

_DOCUMENTS_WRITTEN_AT_ONCE = 2000


def _read_records(location: Location) -> Iterator[Row]:
    return records(location).read(location)


READERS: dict[str, Callable[[Location], Iterator[Row]]] = {
    "records": _read_records,
    "rams": rams.read,
    "wikievents": wikievents.read,
    "docee": docee.read,
}


@dataclass(frozen=True)
class Shard:
    """A part of a file that can be read by itself: bytes of JSON Lines, or rows of Parquet."""

    location: str
    format: str
    start: int = 0
    stop: int = 0

    def read(self) -> list[Document]:
        if self.format == "records":
            return records(self.location).read_part(self.location, self.start, self.stop)
        return read(self.location, self.format)


@dataclass(frozen=True)
class Stream:
    """A source's documents. Each pass reads them again, and holds one shard at a time."""

    source: Location
    format: str

    def __iter__(self) -> Iterator[Document]:
        for file in sources.expand(self.source).values():
            for shard in shards(file, self.format):
                yield from shard.read()


def read(source: Location, format: str = "records") -> list[Document]:
    """The documents of a file, a folder or a glob. A fault is reported with its file and line."""
    reader, documents = _reader(format), []
    places: dict[str, str] = {}
    for file in sources.expand(source).values():
        for place, record in reader(file.location):
            document = document_from(record, place)
            if document.id in places:
                taken = places[document.id]
                raise UserError(f"{place}: the id {document.id!r} is taken by {taken}.")
            places[document.id] = place
            documents.append(document)
    return documents


def shards(file: File, format: str) -> list[Shard]:
    """At least one. A corpus's own format is read whole."""
    _reader(format)
    parts = []
    if format == "records":
        with suppress(UserError):  # reading the shard will raise it
            parts = list(pairwise(records(file.location).bounds(file)))
    return [Shard(file.location, format, *part) for part in parts or [(0, 0)]]


def write(documents: Iterable[Document], location: Location) -> None:
    """Write records: as Parquet if the name ends in `.parquet`, else as JSON Lines."""
    check_writable(location)
    remaining, writer = iter(documents), records(location)
    batches = iter(lambda: list(islice(remaining, _DOCUMENTS_WRITTEN_AT_ONCE)), [])
    writer.join(map(writer.encode, batches), location)


def check_writable(location: Location) -> None:
    if str(location).lower().endswith((".csv", ".tsv", ".xlsx", ".gz", ".zip")):
        raise UserError(f"Cannot write {location} in that format; name a .jsonl or .parquet file.")


def records(location: Location) -> ModuleType:
    """The module that reads and writes records of this file's kind."""
    return parquet if str(location).lower().endswith(".parquet") else jsonl


def _reader(format: str) -> Callable[[Location], Iterator[Row]]:
    if format not in READERS:
        known = ", ".join(READERS)
        raise UserError(f"The format {format!r} is none of {known}.{suggestion(format, READERS)}")
    return READERS[format]
