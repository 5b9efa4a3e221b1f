"""`docevent check`: describe a corpus, and list all its faults instead of stopping at the first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median

from docevent import storage
from docevent.copies import near_copies
from docevent.errors import UserError
from docevent.formats import ontology_file, reading, sources
from docevent.formats.spelling import Spelling
from docevent.job import load_job
from docevent.ontology import Ontology, infer_ontology
from docevent.records import Document
from docevent.storage import Location
from docevent.workflows.splits import split_sources

_SPLIT_NAMES = ("train", "dev", "val", "valid", "validation", "test")


@dataclass
class Split:
    source: str
    documents: list[Document] = field(default_factory=list)
    places: list[str] = field(default_factory=list)


@dataclass
class Findings:
    splits: list[Split] = field(default_factory=list)  # the first is the training data
    faults: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # worth knowing, but not wrong


def check(
    inputs: Sequence[Location], format: str = "records", ontology: Location | None = None
) -> Findings:
    """`inputs` are splits with the training data first, a folder of named splits, or a job."""
    named, ontology = _named(list(map(str, inputs)), format, ontology)
    declared = known = ontology_file.read(ontology)
    findings = Findings()
    for source, its_format in named:
        findings.splits.append(split := _read(source, its_format, known, findings))
        findings.remarks += unplaced(split.documents, source)
        if known:
            findings.faults += _unknown_labels(split, known, bool(declared))
        known = known or infer_ontology(split.documents)
    _copies(findings)
    return findings


def describe(documents: Sequence[Document]) -> dict[str, int]:
    events = [event for document in documents for event in document.events or ()]
    lengths = [len(document.text.split()) for document in documents] or [0]
    return {
        "Documents": len(documents),
        "Not annotated": sum(document.events is None for document in documents),
        "With no event": sum(document.events == () for document in documents),
        "Events": len(events),
        "With a trigger": sum(event.trigger is not None for event in events),
        "Arguments": sum(len(event.arguments or ()) for event in events),
        "Median words": round(median(lengths)),
        "Most words": max(lengths),
    }


def unplaced(documents: Sequence[Document], source: str) -> Iterator[str]:
    """Count the strings that are not in their text, with an example of each kind."""
    counts, examples = Counter[str](), dict[str, str]()
    for document in documents:
        for event in document.events or ():
            missing = [
                (f"fillers of {a.role}", a.text) for a in event.arguments or () if not a.span
            ]
            if not event.trigger and "trigger" in event.meta:
                missing.append(("triggers", event.meta["trigger"]))
            for kind, string in missing:
                counts[kind] += 1
                examples.setdefault(kind, f"{string!r} in document {document.id!r}")
    for kind, count in counts.most_common():
        yield f"{source}: {count:,} {kind} are not in the text, as {examples[kind]}. They are kept."


def _named(
    inputs: list[str], format: str, ontology: Location | None
) -> tuple[list[tuple[str, str]], Location | None]:
    if len(inputs) == 1 and inputs[0].endswith((".yaml", ".yml")):
        data = load_job(inputs[0]).data
        return list(split_sources(data).values()), ontology or data.ontology
    if len(inputs) == 1 and not storage.is_file(inputs[0]):
        files = sources.expand(inputs[0])
        tops = {name.split("/")[0] for name in files}  # files or folders
        stems = {top: top.split(".")[0].lower() for top in tops}
        is_folder = storage.exists(inputs[0])
        if is_folder and "train" in stems.values() and set(stems.values()) <= set(_SPLIT_NAMES):
            in_order = sorted(tops, key=lambda top: (_SPLIT_NAMES.index(stems[top]), top))
            inputs = [f"{inputs[0].rstrip('/')}/{top}" for top in in_order]
    return [(source, format) for source in inputs], ontology


def _read(source: str, format: str, known: Ontology, findings: Findings) -> Split:
    split = Split(source)
    for place, found in reading.placed(reading.inputs(source, format, known), format):
        if isinstance(found, UserError):
            findings.faults.append(str(found))
        else:
            split.documents.append(found)
            split.places.append(place)
    split.documents = list(map(Spelling(split.documents, known), split.documents))
    if blank := sum(not document.text.strip() for document in split.documents):
        findings.remarks.append(f"{source}: {blank:,} documents have a blank text.")
    return split


def _unknown_labels(split: Split, known: Ontology, declared: bool) -> Iterator[str]:
    places: dict[str, list[str]] = {}
    for place, document in zip(split.places, split.documents, strict=True):
        for name, seen in infer_ontology([document]).items():
            labels = [f"the type {name!r}"]
            if name in known:
                unknown = [role for role in seen.roles if role not in known[name].roles]
                labels = [f"the role {role!r} of {name!r}" for role in unknown]
            for label in labels:
                places.setdefault(label, []).append(place)
    for label, (first, *others) in places.items():
        more = f" ({len(others):,} more documents have it)" * bool(others)
        yield f"{first}: {label} is not in {'the ontology' if declared else 'training'}{more}."


def _copies(findings: Findings) -> None:
    """Across splits they flatter the scores. Within one, a split that docevent makes is safe."""
    everything = [
        (split, place, document.text)
        for split in findings.splits
        for place, document in zip(split.places, split.documents, strict=True)
        if document.source_id is None
    ]
    across: dict[int, str] = {}
    within: dict[str, set[int]] = {}
    for earlier, later in near_copies([text for _, _, text in everything]):
        (split, place, text), (other, other_place, other_text) = (
            everything[later],
            everything[earlier],
        )
        if split is other:
            within.setdefault(split.source, set()).add(later)
        else:
            kind = "copy" if text.split() == other_text.split() else "near-copy"
            across.setdefault(later, f"{place}: this text is a {kind} of {other_place}.")
    findings.faults += across.values()
    for source, copies in within.items():
        findings.remarks.append(
            f"{source}: {len(copies):,} texts are copies or near-copies of others in it."
        )
