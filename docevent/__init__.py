"""Structured event records from news documents.

Each function imports what it needs when it is called, so that `import docevent` is instant and
only training ever imports Ray.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from docevent.errors import UserError
from docevent.records import Argument, Document, Event, Span

if TYPE_CHECKING:
    from collections.abc import Iterable

    from docevent.models.model import Model
    from docevent.storage import Location

__all__ = [
    "Argument",
    "Document",
    "Event",
    "Span",
    "UserError",
    "augment",
    "evaluate",
    "load",
    "read",
    "train",
    "tune",
    "write",
]


def read(
    location: Location, format: str = "records", ontology: Location | None = None
) -> list[Document]:
    """The documents of a file, a folder or a glob. `ontology` says which columns are roles."""
    from docevent import formats
    from docevent.formats import ontology_file

    return formats.read(location, format, ontology_file.read(ontology))


def write(documents: Iterable[Document], location: Location) -> None:
    """Write a `.parquet`, `.json`, `.csv` or `.label-studio.json` file, or else JSON Lines."""
    from docevent import formats

    formats.write(documents, location)


def load(location: Location, given_events: bool = False) -> Model:
    """Load a model folder into this process. With `given_events`, it only fills in arguments."""
    from docevent.models import folder

    return folder.load(location, given_events)


def train(job: Location, *overrides: str) -> dict[str, Any]:
    """Run a job with `key=value` overrides. Returns what `metrics.json` holds."""
    from docevent.job import load_job
    from docevent.workflows.train import train

    return train(load_job(job, overrides))


def tune(job: Location, *overrides: str) -> dict[str, Any]:
    """Run a job's grid with `key=value` overrides. Returns what `tune.json` holds."""
    from docevent.job import load_job
    from docevent.workflows.tune import tune

    return tune(load_job(job, overrides, "tune"))


def augment(job: Location, *overrides: str) -> list[Document]:
    """Summarize a job's training documents. Returns what `summaries.jsonl` holds."""
    from docevent.job import load_job
    from docevent.workflows.augment import augment

    return augment(load_job(job, overrides, "augment"))


def evaluate(
    gold: Location | Iterable[Document],
    predicted: Location | Iterable[Document],
    coref: bool = False,
    intervals: bool = False,
) -> dict[str, Any]:
    """Score documents, or files of them, matched by id."""
    from docevent import metrics
    from docevent.workflows.evaluate import read_both

    return metrics.score(*read_both(gold, predicted), coref=coref, intervals=intervals)
