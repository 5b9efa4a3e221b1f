"""How every extractor hands back the documents whose events it was given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from docevent.errors import suggestion
from docevent.ontology import Ontology
from docevent.records import Argument, Document

NO_EVENTS = "This model fills in the arguments of given events, and the document has no `events`."


def filled(
    documents: Sequence[Document],
    found: Mapping[tuple[int, int], Sequence[Argument]],
    ontology: Ontology,
) -> list[Document]:
    """`found` holds arguments by the document's number and the event's."""

    def fill(number: int, document: Document) -> Document:
        if document.events is None:
            return replace(document, error=NO_EVENTS)
        events = tuple(
            replace(e, arguments=tuple(found.get((number, i), ())) if e.type in ontology else None)
            for i, e in enumerate(document.events)
        )
        errors = [
            f"The model does not know the type {name!r}.{suggestion(name, ontology)}"
            for name in sorted({event.type for event in events} - ontology.keys())
        ]
        return replace(document, events=events, error=" ".join(errors) or None)

    return [fill(number, document) for number, document in enumerate(documents)]
