"""Reading documents, from any format."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from hashlib import sha256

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
from docevent.formats.layout import Labels
from docevent.formats.spelling import Spelling
from docevent.formats.validation import Row, document_from
from docevent.ontology import Ontology
from docevent.records import Document
from docevent.storage import Location


@dataclass(frozen=True)
class Input:
    location: str
    name: str  # its path below the folder or the glob that named it
    labels: Labels | None = None


def _by_name(file: Input) -> Iterator[Row]:
    suffix = content.suffix(file.location)
    if suffix in sheets.SUFFIXES:
        return READERS["table"](file)
    if suffix in brat.SUFFIXES:
        return READERS["brat"](file)
    rows = _objects(file.location)
    if any(label_studio.is_task(record) for _, record in rows[:1]):
        return label_studio.records(rows)
    if any(table.is_row(record) for _, record in rows):
        return table.records(rows, file.labels)
    return iter(rows)


def _objects(location: str) -> list[Row]:
    if content.suffix(location) == ".parquet":
        return list(parquet.read(location))
    is_whole = content.suffix(location) == ".json" and not jsonl.has_lines(location)
    return list(json_file.read(location) if is_whole else jsonl.read(location))


READERS: dict[str, Callable[[Input], Iterator[Row]]] = {
    "records": _by_name,
    "table": lambda file: table.records(list(sheets.read(file.location)), file.labels),
    "brat": lambda file: brat.read(file.location, file.name),
    "label-studio": lambda file: label_studio.records(_objects(file.location)),
    "rams": lambda file: rams.read(file.location),
    "wikievents": lambda file: wikievents.read(file.location),
    "docee": lambda file: docee.read(file.location),
}


def read(
    source: Location, format: str = "records", ontology: Ontology | None = None
) -> list[Document]:
    """The documents of a file, a folder or a glob. `ontology` says which columns are labels."""
    return read_inputs(inputs(source, format, ontology), format)


def inputs(source: Location, format: str, ontology: Ontology | None = None) -> list[Input]:
    check_format(format)
    return [
        Input(file.location, name, Labels.of(ontology))
        for name, file in sources.expand(source).items()
    ]


def read_inputs(files: Iterable[Input], format: str) -> list[Document]:
    documents = []
    for _, found in placed(files, format):
        if isinstance(found, UserError):
            raise found
        documents.append(found)
    return list(map(Spelling(documents), documents))


def placed(files: Iterable[Input], format: str) -> Iterator[tuple[str, Document | UserError]]:
    """Each document or fault, with its file and line. A fault may end its file, but no other."""
    places, name = dict[str, str](), Namer()
    for file in files:
        try:
            for place, record in READERS[format](file):
                try:
                    document = name(document_from(record, place))
                except UserError as fault:
                    yield place, fault
                    continue
                if (taken := places.get(document.id)) is not None:
                    yield place, UserError(f"{place}: the id {document.id!r} is taken by {taken}.")
                places.setdefault(document.id, place)
                yield place, document
        except UserError as fault:
            yield file.location, fault


def check_format(format: str) -> None:
    if format not in READERS:
        known = ", ".join(READERS)
        raise UserError(f"The format {format!r} is none of {known}.{suggestion(format, READERS)}")


class Namer:
    """Gives a document that has no id one made of its content, so the same in every file.

    Copies are numbered. `predict` numbers each shard apart, so such an id is renewed if it clashes.
    """

    def __init__(self) -> None:
        self._numbers = Counter[str]()
        self._given: set[str] = set()

    def __call__(self, document: Document) -> Document:
        id_ = document.id
        if not id_ or id_ in self._given:
            digest = sha256(ascii((document.title, document.text)).encode()).hexdigest()[:12]
            while not id_ or (id_ in self._given and id_.startswith(digest)):
                self._numbers[digest] += 1
                id_ = f"{digest}-{self._numbers[digest]}".removesuffix("-1")
        self._given.add(id_)
        return document if id_ == document.id else replace(document, id=id_)
