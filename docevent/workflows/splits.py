"""A job's documents and ontology, read and checked before any training starts."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import chain

from docevent import formats
from docevent.errors import UserError
from docevent.formats import corpora, ontology_file
from docevent.formats.spelling import Spelling
from docevent.ontology import Corpus, Ontology, check_labels, infer_ontology
from docevent.records import Document, mostly_triggered, without_triggers
from docevent.settings import ClassifierSettings, DataSettings, Job, TriggerSettings
from docevent.workflows import other_corpora, partition, split_checks


@dataclass(frozen=True)
class Splits:
    ontology: Ontology
    train: list[Document]
    dev: list[Document]
    test: list[Document]
    held_out: list[Document]  # dev again, if it was taken from the whole training file
    background: list[Document]  # for a trigger detector's screen; a classifier has it in `train`
    foreign: list[Document]
    also: list[Corpus]
    has_triggers: bool
    notes: list[str]
    digest: str  # changes when the data does, wherever its files lie

    def suited(self, job: Job) -> Job:
        """The job that this data can train."""
        return _suited(job, self.has_triggers)


def load_splits(job: Job, needs_dev: bool = True) -> Splits:
    data = job.data
    sources = split_sources(data)
    declared = ontology_file.read(data.ontology)
    read = _read(sources, declared)
    documents = {split: _usable(job, split, sources[split][0], read[split]) for split in read}
    has_triggers = mostly_triggered(documents["train"])
    notes = list(split_checks.first_stage(job, has_triggers))
    job = _suited(job, has_triggers)
    if isinstance(job.detector, ClassifierSettings) and job.extractor:
        documents = {split: list(map(without_triggers, each)) for split, each in documents.items()}
    train, dev, test = (documents.get(split, []) for split in corpora.SPLITS)

    ontology = declared or infer_ontology(train)
    check_labels(train, ontology, sources["train"][0])
    notes += [*split_checks.left_out(read, documents), *split_checks.flaws(documents, ontology)]
    background, foreign, *also = other_corpora.read(data)
    free = other_corpora.event_free(background, ontology, train + dev + test)
    notes += split_checks.background(data.background, len(background), len(free))
    if isinstance(job.detector, ClassifierSettings):
        train, free = train + free, []
    held_out: list[Document] = []
    if needs_dev and not dev:
        train, dev = _hold_out(job, train, sources["train"][0])
        held_out = dev
        notes.append(
            f"No data.dev was given, so {len(dev):,} training documents are held out as dev."
        )
    if data.fraction < 1:
        train, held_out = partition.fraction(train, data.fraction), []
    if needs_dev:
        notes += split_checks.for_detector(job, train, dev)
    digest = _digest(data, *read.values(), background, foreign, *also)
    others = [
        other_corpora.as_corpus(name, each, dev + test)
        for name, each in zip(data.also, also, strict=True)
    ]
    return Splits(
        ontology, train, dev, test, held_out, free, foreign, others, has_triggers, notes, digest
    )


def _suited(job: Job, has_triggers: bool) -> Job:
    in_vain = isinstance(job.detector, TriggerSettings) and not has_triggers
    return replace(job, detector=ClassifierSettings()) if in_vain else job


def _hold_out(job: Job, train: list[Document], path: str) -> tuple[list[Document], list[Document]]:
    train, dev = partition.hold_out(
        train, [d for d in train if job.detector or _is_scorable(job, d)]
    )
    if not any(document.events and _is_scorable(job, document) for document in dev):
        raise UserError(f"{path} is too small to hold a dev set out of; add documents or data.dev.")
    return train, dev


def _read(sources: dict[str, tuple[str, str]], ontology: Ontology) -> dict[str, list[Document]]:
    """All take their role columns and their spelling from the ontology, or else from train."""
    read = {}
    for split in sorted(sources, key=lambda name: name != "train"):
        documents = formats.read(*sources[split], ontology)
        read[split] = list(map(Spelling((), ontology), documents))
        ontology = ontology or infer_ontology(documents)
    return read


def stream_train(job: Job) -> tuple[Iterable[Document], str]:
    """The training documents, and the digest that `load_splits` gives.

    They are held only where one depends on the others: for its share, its rows or its spelling.
    """
    streams = {split: formats.Stream(*source) for split, source in split_sources(job.data).items()}
    is_plain = all(stream.is_plain for stream in streams.values()) and not job.data.ontology
    if job.data.fraction < 1 or not is_plain or Spelling(chain(*streams.values())).varies:
        splits = load_splits(job, needs_dev=False)
        return splits.train, splits.digest
    return streams["train"], _digest(job.data, *streams.values(), *other_corpora.read(job.data))


def downloads(data: DataSettings) -> list[str]:
    """The corpora that `load_splits` would fetch from the network, unless it already has."""
    names = (None if data.train else data.corpus, *other_corpora.names(data))
    return [name for name in names if name in corpora.CORPORA and corpora.CORPORA[name].url]


def split_sources(data: DataSettings) -> dict[str, tuple[str, str]]:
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
    tests_for_false_events = (
        job.detector and split == "test" and any(d.events == () for d in sources)
    )
    if not (tests_for_false_events or any(d.events and _is_scorable(job, d) for d in sources)):
        if not any(document.events for document in sources):
            raise UserError(
                f"{path} has no event, so it can neither teach nor score. "
                "In a table, name the column of types event_type."
            )
        raise UserError(
            f"{path} has no event with arguments, so it can neither teach nor score an extractor. "
            "To train a detector alone, add extractor=null."
        )
    if split != "train":
        return sources
    annotated = [document for document in sources if document.events is not None]
    return partition.with_summaries(annotated, [d for d in documents if d.events is not None])


def _is_scorable(job: Job, document: Document) -> bool:
    return not job.extractor or any(event.arguments for event in document.events or ())


def _digest(data: DataSettings, *splits: Iterable[Document]) -> str:
    digest = sha256(
        repr((data.fraction, data.ontology and ontology_file.read(data.ontology))).encode()
    )
    for split in splits:
        for document in chain(split, [None]):
            digest.update(repr(document).encode())
    return digest.hexdigest()
