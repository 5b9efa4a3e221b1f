"""A job's documents and ontology, read and checked before any training starts."""

import math
from dataclasses import dataclass
from hashlib import sha256

from docevent import formats
from docevent.errors import UserError
from docevent.formats import corpora, ontology_file
from docevent.ontology import Ontology, check_labels, check_spelling, infer_ontology
from docevent.records import Document
from docevent.settings import DataSettings

_HELD_OUT = 0.1


@dataclass(frozen=True)
class Splits:
    ontology: Ontology
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    foreign: list[Document]
    notes: list[str]

    def digest(self) -> str:
        """Changes when the data does, wherever its files lie."""
        digest = sha256(repr(self.ontology).encode())
        for split in (self.train, self.dev, self.test, self.foreign):
            for document in [*split, None]:
                digest.update(repr(document).encode())
        return digest.hexdigest()


def load_splits(data: DataSettings) -> Splits:
    sources = {}
    if data.corpus and not data.train:
        format = corpora.CORPORA[data.corpus].format
        sources = {split: (path, format) for split, path in corpora.fetch(data.corpus).items()}
    sources |= {s: (path, data.format) for s in corpora.SPLITS if (path := getattr(data, s))}
    documents = {split: _read_annotated(*source) for split, source in sources.items()}
    train, notes = documents["train"], []

    check_spelling({sources[split][0]: each for split, each in documents.items()})
    ontology = ontology_file.read(data.ontology) if data.ontology else infer_ontology(train)
    check_labels(train, ontology, sources["train"][0])
    texts = {document.text for document in train}
    for split in ("dev", "test"):
        events = [event for document in documents.get(split, ()) for event in document.events or ()]
        if unknown := sum(event.type not in ontology for event in events):
            notes.append(
                f"{unknown:,} {split} events have a type that the ontology lacks; "
                "their arguments count as missed."
            )
        if seen := sum(document.text in texts for document in documents.get(split, ())):
            notes.append(f"{seen:,} {split} texts are also in train, which flatters their scores.")
    if not (dev := documents.get("dev")):
        train, dev = _hold_out(train, sources["train"][0])
        notes.append(
            f"No data.dev was given, so {len(dev):,} training documents are held out as dev."
        )
    if data.fraction < 1:
        # Taken in one fixed order, so that a smaller share lies within every larger one.
        shuffled = sorted(train, key=lambda document: _lot(f"fraction {document.id}"))
        train = shuffled[: math.ceil(data.fraction * len(train))]
    return Splits(ontology, train, dev, documents.get("test", []), _foreign(data.foreign), notes)


def downloads(data: DataSettings) -> list[str]:
    """The corpora that `load_splits` would fetch from the network, unless it already has."""
    names = (None if data.train else data.corpus, data.foreign)
    return [name for name in names if name in corpora.CORPORA and corpora.CORPORA[name].url]


def _read_annotated(path: str, format: str) -> list[Document]:
    documents = formats.read(path, format)
    if not any(map(_has_arguments, documents)):
        raise UserError(f"{path} has no event with arguments, so it can neither teach nor score.")
    return documents


def _hold_out(documents: list[Document], source: str) -> tuple[list[Document], list[Document]]:
    """Split off a dev set. Documents with one source URL, or else one text, stay together."""

    def article(document: Document) -> str:
        return str(document.meta.get("source_url") or document.text)

    articles = sorted({article(d) for d in documents if _has_arguments(d)}, key=_lot)
    if len(articles) < 2:
        raise UserError(
            f"{source} is too small to hold a dev set out of; add documents or data.dev."
        )
    held = set(articles[: math.ceil(_HELD_OUT * len(articles))])
    return [d for d in documents if article(d) not in held], [
        d for d in documents if article(d) in held
    ]


def _foreign(name: str | None) -> list[Document]:
    if name in corpora.CORPORA:
        return formats.read(corpora.fetch(name)["train"], corpora.CORPORA[name].format)
    return formats.read(name) if name else []


def _has_arguments(document: Document) -> bool:
    return any(event.arguments for event in document.events or ())


def _lot(text: str) -> bytes:
    return sha256(text.encode()).digest()
