"""`docevent report`: one page about some documents, gold beside predictions, a run or a grid."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from docevent import formats, metrics, storage
from docevent.errors import UserError
from docevent.formats import ontology_file
from docevent.metrics.matching import pair_documents
from docevent.records import Document, without_triggers
from docevent.report import comparison
from docevent.report.curves import Curve
from docevent.report.page import Page
from docevent.storage import Location
from docevent.workflows import curves
from docevent.workflows.evaluate import read_both
from docevent.workflows.output import DEV_GOLD, DEV_PREDICTIONS, lasting

_MOST_CHARACTERS = 200_000_000  # a browser's strings end at about twice that
_DRAWN = {curves.LOSS: ("loss", 1), curves.DEV: ("dev F1", 100)}


def report(
    inputs: Sequence[Location],
    output: Location,
    format: str = "records",
    ontology: Location | None = None,
) -> None:
    if not (str(output).lower().endswith(".html") and 1 <= len(inputs) <= 2):
        raise UserError("Give a run, a file, or gold and predictions; and last an .html file.")
    title = " and ".join(PurePosixPath(storage.absolute(each)).name for each in inputs)
    if len(inputs) == 2:
        gold, predicted = read_both(inputs[0], inputs[1], format, ontology)
        page = Page(title, {"All": metrics.score(gold, predicted, heads=False)})
        page = replace(page, documents=_compared(gold, predicted))
    elif storage.exists(f"{inputs[0]}/run.json"):
        page = _run(title, storage.absolute(inputs[0]))
    elif storage.exists(f"{inputs[0]}/manifest.json"):
        raise UserError(f"{inputs[0]} is a model. Name the folder of its run.")
    else:
        documents = _within_limit(formats.read(inputs[0], format, ontology_file.read(ontology)))
        page = Page(title, documents=list(map(comparison.alone, documents)))
    storage.write_text(lasting(output), page.html())


def _run(title: str, run: str) -> Page:
    if not storage.exists(f"{run}/metrics.json"):
        raise UserError(f"{run} has not finished training, so it has no scores yet.")
    scores = storage.read_json(f"{run}/metrics.json")
    given = scores.get("given_events", {})
    tables = {split.capitalize(): scores[split] for split in ("test", "dev") if split in scores}
    for split in filter(given.get, ("test", "dev")):
        own = given[split].keys() - {"trigger_c", "detection"}
        tables[f"{split.capitalize()}, events given"] = {key: given[split][key] for key in own}
    grid = storage.read_json(f"{run}/tune.json") if storage.exists(f"{run}/tune.json") else None
    shown = _compared(*read_both(f"{run}/{DEV_GOLD}", f"{run}/{DEV_PREDICTIONS}"))
    return Page(title, tables, list(_curves(f"{run}/logs/curves")), grid, shown, "Dev documents")


def _compared(gold: list[Document], predicted: list[Document]) -> list[comparison.Shown]:
    events = [event for document in predicted for event in document.events or ()]
    if events and not any(event.trigger for event in events):  # a classifier attempts none
        gold = list(map(without_triggers, gold))
    return [comparison.compared(*pair) for pair in pair_documents(_within_limit(gold), predicted)]


def _within_limit(documents: list[Document]) -> list[Document]:
    if sum(len(document.text) for document in documents) > _MOST_CHARACTERS:
        raise UserError(f"A page holds {_MOST_CHARACTERS:,} characters of text. Report on a part.")
    return documents


def _curves(folder: str) -> Iterator[Curve]:
    for (stage, tag), by_step in curves.read_curves(folder).items():
        if tag in _DRAWN:
            label, scale = _DRAWN[tag]
            yield Curve.of(f"{stage}: {label}", {n: scale * each for n, each in by_step.items()})
