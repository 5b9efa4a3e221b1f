"""Reading documents, from any format."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain, islice

from docevent.errors import UserError, suggestion
from docevent.formats import (
    brat,
    content,
    docee,
    json_file,
    jsonl,
    label_studio,
    parquet,
    rams,
    sheets,
    sources,
    table,
    wikievents,
)
from docevent.formats.spelling import Spelling
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import Location


@dataclass(frozen=True)
class Input:
    location: str
    name: str  # its path below the folder or the glob that named it
    roles: Collection[str] | None = None  # a table's role columns, if they are known


def _by_name(file: Input) -> Iterator[Row]:
    suffix = content.suffix(file.location)
    if suffix in sheets.SUFFIXES:
        return READERS["table"](file)
    if suffix in brat.SUFFIXES:
        return READERS["brat"](file)
    rows = _objects(file.location)
    first = list(islice(rows, 1))
    if first and label_studio.is_task(first[0][1]):
        return label_studio.records([*first, *rows])
    if first and table.is_row(first[0][1]):
        return table.records([*first, *rows], file.roles)
    return chain(first, rows)


def _objects(location: str) -> Iterator[Row]:
    if content.suffix(location) == ".parquet":
        return parquet.read(location)
    is_whole = content.suffix(location) == ".json" and not jsonl.has_lines(location)
    return json_file.read(location) if is_whole else jsonl.read(location)


READERS: dict[str, Callable[[Input], Iterator[Row]]] = {
    "records": _by_name,
    "table": lambda file: table.records(list(sheets.read(file.location)), file.roles),
    "brat": lambda file: brat.read(file.location, file.name),
    "label-studio": lambda file: label_studio.records(list(_objects(file.location))),
    "rams": lambda file: rams.read(file.location),
    "wikievents": lambda file: wikievents.read(file.location),
    "docee": lambda file: docee.read(file.location),
}


def read(
    source: Location, format: str = "records", roles: Collection[str] | None = None
) -> list[Document]:
    """The documents of a file, a folder or a glob. A fault is reported with its file and line."""
    return read_inputs(inputs(source, format, roles), format)


def inputs(source: Location, format: str, roles: Collection[str] | None = None) -> list[Input]:
    check_format(format)
    return [Input(file.location, name, roles) for name, file in sources.expand(source).items()]


def read_inputs(files: Iterable[Input], format: str) -> list[Document]:
    documents, places, name = [], dict[str, str](), Namer()
    for place, record in chain.from_iterable(map(READERS[format], files)):
        documents.append(document := name(document_from(record, place)))
        if document.id in places:
            raise UserError(taken(document.id, place, places))
        places[document.id] = place
    return list(map(Spelling(documents), documents))


def taken(id_: str, place: str, places: dict[str, str]) -> str:
    return f"{place}: the id {id_!r} is taken by {places[id_]}."


def check_format(format: str) -> None:
    if format not in READERS:
        known = ", ".join(READERS)
        raise UserError(f"The format {format!r} is none of {known}.{suggestion(format, READERS)}")


class Namer:
    """Gives a document that has no id one made of its content, so the same in every file."""

    def __init__(self) -> None:
        self._copies = Counter[str]()

    def __call__(self, document: Document) -> Document:
        if document.id:
            return document
        digest = sha256(ascii((document.title, document.text)).encode()).hexdigest()[:12]
        self._copies[digest] += 1
        number = self._copies[digest]
        return replace(document, id=f"{digest}-{number}" if number > 1 else digest)
