"""A job's documents and ontology, read and checked before any training starts."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from docevent import formats
from docevent.errors import UserError
from docevent.formats import corpora, ontology_file
from docevent.ontology import Ontology, check_labels, check_spelling, infer_ontology
from docevent.records import Document
from docevent.settings import DataSettings, Job
from docevent.workflows import partition


@dataclass(frozen=True)
class Splits:
    ontology: Ontology
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    foreign: list[Document]
    notes: list[str]
    digest: str  # changes when the data does, wherever its files lie


def load_splits(job: Job, needs_dev: bool = True) -> Splits:
    data = job.data
    sources = _sources(data)
    read = {split: formats.read(*source) for split, source in sources.items()}
    documents = {split: _usable(job, split, sources[split][0], read[split]) for split in read}
    train, dev = documents["train"], documents.get("dev", [])

    check_spelling({sources[split][0]: each for split, each in documents.items()})
    ontology = ontology_file.read(data.ontology) if data.ontology else infer_ontology(train)
    check_labels(train, ontology, sources["train"][0])
    notes = [*_left_out(read, documents), *_flaws(documents, ontology)]
    if needs_dev and not dev:
        train, dev = partition.hold_out(train, [d for d in train if _is_scorable(job, d)])
        if not any(document.events for document in dev):
            raise UserError(
                f"{sources['train'][0]} is too small to hold a dev set out of; "
                "add documents or data.dev."
            )
        notes.append(
            f"No data.dev was given, so {len(dev):,} training documents are held out as dev."
        )
    if data.fraction < 1:
        train = partition.fraction(train, data.fraction)
    if job.detector:
        notes += _check_for_detector(train, job.detector.folds, job.seed)
    foreign = _foreign(data.foreign)
    digest = _digest([[ontology, data.fraction], *read.values(), foreign])
    return Splits(ontology, train, dev, documents.get("test", []), foreign, notes, digest)


def downloads(data: DataSettings) -> list[str]:
    """The corpora that `load_splits` would fetch from the network, unless it already has."""
    names = (None if data.train else data.corpus, data.foreign)
    return [name for name in names if name in corpora.CORPORA and corpora.CORPORA[name].url]


def _sources(data: DataSettings) -> dict[str, tuple[str, str]]:
    """Each split's file and format."""
    sources = {}
    if data.corpus and not data.train:
        format = corpora.CORPORA[data.corpus].format
        sources = {split: (path, format) for split, path in corpora.fetch(data.corpus).items()}
    return sources | {s: (path, data.format) for s in corpora.SPLITS if (path := getattr(data, s))}


def _usable(job: Job, split: str, path: str, documents: list[Document]) -> list[Document]:
    """Summaries are only trained on, and only beside their source."""
    sources = partition.originals(documents)
    if documents and not sources:
        raise UserError(
            f"Every document in {path} has a `source_id`, which marks a summary. Add the "
            "documents that they summarize, or move a field that means something else into meta."
        )
    if not any(document.events and _is_scorable(job, document) for document in sources):
        needed = "event with arguments" if job.extractor else "event"
        raise UserError(f"{path} has no {needed}, so it can neither teach nor score.")
    if split != "train":
        return sources
    annotated = [document for document in sources if document.events is not None]
    return partition.with_summaries(annotated, [d for d in documents if d.events is not None])


def _is_scorable(job: Job, document: Document) -> bool:
    return not job.extractor or any(event.arguments for event in document.events or ())


def _left_out(read: dict[str, list[Document]], usable: dict[str, list[Document]]) -> Iterator[str]:
    for split, documents in read.items():
        unannotated = sum(document.events is None for document in documents)
        if unannotated:
            yield (
                f"{unannotated:,} {split} documents have no `events` and are left out. "
                "Give `events: []` to a document that has no event."
            )
        kept = sum(document.events is not None for document in usable[split])
        if summaries := len(documents) - unannotated - kept:
            reason = "their source is not in it" if split == "train" else "they are never scored"
            yield f"{summaries:,} summaries are left out of {split}: {reason}."


def _flaws(documents: dict[str, list[Document]], ontology: Ontology) -> Iterator[str]:
    texts = {document.text for document in documents["train"]} - {""}
    for split in ("dev", "test"):
        events = [event for document in documents.get(split, ()) for event in document.events or ()]
        if unknown := sum(event.type not in ontology for event in events):
            yield f"{unknown:,} {split} events have a type that the ontology lacks, and are missed."
        if seen := sum(document.text in texts for document in documents.get(split, ())):
            yield f"{seen:,} {split} texts are also in train, which flatters their scores."


def _check_for_detector(train: list[Document], folds: int | None, seed: int) -> Iterator[str]:
    if folds:
        parts = (partition.fold(train, number, folds, seed)[1] for number in range(folds))
        if not all(any(document.events for document in part) for part in parts):
            raise UserError(f"Too few training documents have an event to make {folds} folds.")
    if all(document.events for document in train):
        yield (
            "No training document is free of events, so this model will label everything that it "
            "reads. To teach it otherwise, add documents with `events: []`."
        )


def _foreign(name: str | None) -> list[Document]:
    if name in corpora.CORPORA:
        return formats.read(corpora.fetch(name)["train"], corpora.CORPORA[name].format)
    return formats.read(name) if name else []


def _digest(parts: list[list]) -> str:
    digest = sha256()
    for part in parts:
        for item in [*part, None]:
            digest.update(repr(item).encode())
    return digest.hexdigest()
