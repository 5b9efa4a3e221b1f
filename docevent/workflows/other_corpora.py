"""A job's documents besides its splits: `data.background`, `data.foreign` and `data.also`."""

from docevent import formats
from docevent.copies import near_copies
from docevent.errors import UserError
from docevent.formats import corpora
from docevent.ontology import Corpus, Ontology, infer_ontology
from docevent.records import Document, event_types
from docevent.settings import DataSettings
from docevent.workflows import partition


def names(data: DataSettings) -> tuple[str | None, ...]:
    return data.background, data.foreign, *data.also


def read(data: DataSettings) -> list[list[Document]]:
    return list(map(_documents, names(data)))


def as_corpus(name: str, documents: list[Document], scored: list[Document]) -> Corpus:
    """Less any copy of a dev or test text, so that no score is flattered."""
    annotated = [each for each in partition.originals(documents) if each.events is not None]
    kept = _without_copies(annotated, scored)
    if not (ontology := infer_ontology(kept)):
        raise UserError(f"data.also: {name} has no event outside the dev and test texts.")
    return Corpus(ontology, kept)


def event_free(
    background: list[Document], ontology: Ontology, labelled: list[Document]
) -> list[Document]:
    """Less those that are blank, are known to have an event, or are copies of a labelled text."""
    free = [d for d in background if d.text.strip() and event_types(d).isdisjoint(ontology)]
    return [
        Document(f"background/{each.id}", each.text, title=each.title, events=())
        for each in _without_copies(free, labelled)
    ]


def _documents(name: str | None) -> list[Document]:
    if name in corpora.CORPORA:
        return formats.read(corpora.fetch(name)["train"], corpora.CORPORA[name].format)
    return formats.read(name) if name else []


def _without_copies(documents: list[Document], of: list[Document]) -> list[Document]:
    pairs = near_copies([document.text for document in of + documents]) if documents else ()
    copies = {later - len(of) for earlier, later in pairs if earlier < len(of)}
    return [document for number, document in enumerate(documents) if number not in copies]
