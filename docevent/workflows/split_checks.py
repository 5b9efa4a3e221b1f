"""What a user should know of their splits, and what rules training out."""

from collections.abc import Iterator

from docevent.errors import UserError
from docevent.models.detection.lessons import check_learnable
from docevent.ontology import Ontology, infer_ontology
from docevent.records import Document, mostly_triggered
from docevent.settings import ClassifierSettings, Job, TriggerSettings
from docevent.workflows import partition


def first_stage(job: Job, has_triggers: bool) -> Iterator[str]:
    if isinstance(job.detector, TriggerSettings) and not has_triggers:
        yield (
            "Most training events have no trigger, so the detector is the default document "
            "classifier. To set its options, add detector.method=classifier."
        )
    elif isinstance(job.detector, ClassifierSettings) and job.extractor and has_triggers:
        yield "A classifier finds no triggers, so training and scoring leave them out."


def left_out(read: dict[str, list[Document]], usable: dict[str, list[Document]]) -> Iterator[str]:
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


def flaws(documents: dict[str, list[Document]], ontology: Ontology) -> Iterator[str]:
    texts = {document.text for document in documents["train"]} - {""}
    for split in ("dev", "test"):
        events = [event for document in documents.get(split, ()) for event in document.events or ()]
        if unknown := sum(event.type not in ontology for event in events):
            yield f"{unknown:,} {split} events have a type that the ontology lacks, and are missed."
        if seen := sum(document.text in texts for document in documents.get(split, ())):
            yield f"{seen:,} {split} texts are also in train, which flatters their scores."


def background(name: str | None, read: int, kept: int) -> Iterator[str]:
    reason = "are blank, have one of your events, or are copies of labelled texts"
    if name and not kept:
        raise UserError(f"data.background: all the documents of {name} {reason}.")
    if kept < read:
        yield f"{read - kept:,} background documents are left out: they {reason}."


def for_detector(job: Job, train: list[Document], dev: list[Document]) -> Iterator[str]:
    if isinstance(job.detector, ClassifierSettings):
        yield from _for_classifier(train, dev, job.detector.folds, job.seed)
    elif job.detector:
        if not mostly_triggered(dev):
            raise UserError("Most training events have a trigger, and most dev events have none.")
        if not job.data.background and all(document.events for document in train):
            yield (
                "No training document is free of events, so the detector will find false ones in "
                "articles on other subjects. To teach it otherwise, give some as data.background."
            )


def _for_classifier(
    train: list[Document], dev: list[Document], folds: int | None, seed: int
) -> Iterator[str]:
    check_learnable(train)
    if not infer_ontology(dev).keys() & infer_ontology(train).keys():
        raise UserError(
            "No dev document has a type of the training data, so dev can choose nothing."
        )
    if folds:
        parts = (held_out for _, held_out in partition.folds(train, folds, seed))
        if not all(any(document.events for document in part) for part in parts):
            raise UserError(f"Too few training documents have an event to make {folds} folds.")
    if all(document.events for document in train):
        yield (
            "No training document is free of events, so this model will label everything that it "
            "reads. To teach it otherwise, add documents with `events: []`, or set "
            "data.background."
        )
    elif all(document.events != () for document in dev):
        yield (
            "No dev document is free of events, so the thresholds will let too many false events "
            "through. Add some with `events: []`."
        )
