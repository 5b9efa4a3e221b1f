"""Readers and writers of documents."""

from collections.abc import Callable, Iterable, Iterator

from docevent.errors import UserError, suggestion
from docevent.formats import docee, jsonl, parquet, rams, wikievents
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import Location


def _read_records(location: Location) -> Iterator[Row]:
    return parquet.read(location) if _is_parquet(location) else jsonl.read(location)


READERS: dict[str, Callable[[Location], Iterator[Row]]] = {
    "records": _read_records,
    "rams": rams.read,
    "wikievents": wikievents.read,
    "docee": docee.read,
}


def read(location: Location, format: str = "records") -> list[Document]:
    """The documents of a file, all checked. A fault is reported with its file and line."""
    if format not in READERS:
        known = ", ".join(READERS)
        raise UserError(f"The format {format!r} is none of {known}.{suggestion(format, READERS)}")
    documents = []
    places: dict[str, str] = {}
    for place, record in READERS[format](location):
        document = document_from(record, place)
        if document.id in places:
            raise UserError(f"{place}: the id {document.id!r} is taken by {places[document.id]}.")
        places[document.id] = place
        documents.append(document)
    return documents


def write(documents: Iterable[Document], location: Location) -> None:
    """Write records: as Parquet if the name ends in `.parquet`, else as JSON Lines."""
    if str(location).lower().endswith((".csv", ".tsv", ".xlsx", ".gz", ".zip")):
        raise UserError(f"Cannot write {location} in that format; name a .jsonl or .parquet file.")
    writer = parquet.write if _is_parquet(location) else jsonl.write
    writer(documents, location)


def _is_parquet(location: Location) -> bool:
    return str(location).lower().endswith(".parquet")
