"""`docevent init`: a commented job and an ontology, from the user's data."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from docevent import formats, storage
from docevent.errors import UserError
from docevent.formats import ontology_file
from docevent.ontology import all_roles, infer_ontology
from docevent.records import Document, mostly_triggered
from docevent.storage import Location
from docevent.workflows.check import unplaced

_QUICK_ENCODER = "deepset/tinyroberta-squad2"
# What each stage sees in all its epochs, so that a first run takes about ten minutes on a laptop.
_WORDS_READ = 200_000
_EVENTS_READ = 3_000
_MOST_EPOCHS = 8


def init(source: Location, job: Location, format: str = "records") -> list[str]:
    """Returns what to tell the user."""
    if not (named := re.fullmatch(r"(.+)\.ya?ml", str(job))):
        raise UserError(f"{job} should end in .yaml.")
    ontology_path = f"{named[1]}-ontology.yaml"
    for path in filter(storage.exists, (job, ontology_path)):
        raise UserError(f"{path} exists. Name another job, or delete it.")
    documents = formats.read(source, format)
    if not (ontology := infer_ontology(documents)):
        raise UserError(f"{source} has no event. In a table, name the column of types event_type.")
    ontology_file.write(ontology, ontology_path)
    data = _data(source, format, ontology_path)
    output = ontology_file.quoted(f"runs/{PurePosixPath(named[1]).name}")
    lines = [*data, "", *_stages(documents), f"output: {output}", ""]
    storage.write_text(job, "\n".join(lines))

    events = [event for document in documents for event in document.events or ()]
    notes = [
        f"Read {len(documents):,} documents, with {len(events):,} events of {len(ontology)} types."
    ]
    if eventless := sum(document.events == () for document in documents):
        notes.append(f"{eventless:,} of them will be taught as having no event.")
    if roles := all_roles(ontology):
        notes.append(f"Roles: {', '.join(roles)}.")
    metas = [document.meta for document in documents] + [event.meta for event in events]
    if meta := dict.fromkeys(key for each in metas for key in each if key != "trigger"):
        notes.append(f"Kept in meta: {', '.join(meta)}. To learn a column, add it to the ontology.")
    return [*notes, *unplaced(documents, str(source)), f"Wrote {job} and {ontology_path}."]


def _data(source: Location, format: str, ontology: str) -> Iterator[str]:
    yield "# Paths start from the folder that you run docevent in. `--dry-run` shows every option."
    yield "data:"
    yield f"  train: {ontology_file.quoted(str(source))}"
    if format != "records":
        yield f"  format: {format}"
    yield "  # dev: FILE   # picks the epoch and the thresholds; without it, a tenth of train does"
    yield "  # test: FILE  # is scored once, at the end"
    yield f"  ontology: {ontology_file.quoted(ontology)}"


def _stages(documents: Sequence[Document]) -> Iterator[str]:
    events = [event for document in documents for event in document.events or ()]
    words = sum(len(document.text.split()) for document in documents if document.events)
    if has_triggers := mostly_triggered(documents):
        yield "# Finds each event's trigger and type."
        yield "detector:"
        yield "  method: triggers"
        yield from _selector(_WORDS_READ / max(words, 1))
    else:
        yield "# Finds each document's event types. A column named trigger would place them too."
        yield "detector:"
        yield "  model: svm"
        yield ""
    if any(argument.span for event in events for argument in event.arguments or ()):
        yield "# Fills in each event's roles."
        yield "extractor:"
        yield "  method: spans"
        yield from _selector(_EVENTS_READ / len(events) if has_triggers else _WORDS_READ / words)


def _selector(epochs: float) -> Iterator[str]:
    yield "  # For a quick first model. For a more accurate one, delete the next three lines."
    yield f"  model: {_QUICK_ENCODER}"
    yield "  learning_rate: 1.0e-4"
    yield f"  epochs: {min(max(round(epochs), 1), _MOST_EPOCHS)}"
    yield ""
