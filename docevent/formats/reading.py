"""Reading documents, from any format."""

from collections.abc import Iterable, Iterator

from docevent.errors import UserError
from docevent.formats import readers, sources
from docevent.formats.ids import Namer
from docevent.formats.layout import Evidence, Labels
from docevent.formats.sources import Input
from docevent.formats.spelling import Spelling
from docevent.formats.validation import document_from
from docevent.ontology import Ontology
from docevent.records import Document
from docevent.storage import Location


def read(
    source: Location, format: str = "records", ontology: Ontology | None = None
) -> list[Document]:
    """The documents of a file, a folder or a glob. `ontology` says which columns are labels."""
    return read_inputs(inputs(source, format, ontology), format)


def inputs(source: Location, format: str, ontology: Ontology | None = None) -> list[Input]:
    readers.check_format(format)
    labels, evidence, files = Labels.of(ontology), Evidence(), sources.expand(source)
    return [Input(file.location, name, labels, evidence) for name, file in files.items()]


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
            for place, record in readers.choose(file.location, format).read(file):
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
