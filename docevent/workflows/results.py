"""From trained weights to a model folder and its scores."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pyarrow as pa

from docevent import formats, metrics, storage
from docevent.formats import parquet
from docevent.models import folder
from docevent.models.card import card
from docevent.models.detection.screen import fit_screen
from docevent.models.loading import SCREEN
from docevent.models.model import Model
from docevent.ontology import Corpus
from docevent.records import Document, mostly_triggered
from docevent.settings import ClassifierSettings, Job, TriggerSettings
from docevent.workflows.cross_validation import cross_validate
from docevent.workflows.output import DEV_GOLD, DEV_PREDICTIONS
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def finish(run: Run, job: Job, splits: Splits, weights: str, location: str) -> None:
    """Export the model to `location`, and score what was exported, as a user would load it."""
    with run.progress.stage("Saving and scoring the model"):
        if splits.background:
            with storage.writing_folder(f"{weights}/detector/{SCREEN}") as screen:
                fit_screen(splits.train, splits.background, job.seed).save(screen)
        folder.export(weights, job, splits.ontology, f"{location}/model")
        predict = partial(_predict, run, job, f"{location}/model", splits)
        predicted = predict(given_events=False)
        scores = _scores(splits, predicted)
        formats.write(splits.dev, f"{location}/{DEV_GOLD}")
        formats.write(predicted[: len(splits.dev)], f"{location}/{DEV_PREDICTIONS}")
        if splits.test:
            formats.write(predicted[len(splits.dev) :], f"{location}/predictions.jsonl")
        if job.extractor and not mostly_triggered(splits.dev) and _has_mentions(splits.dev):
            scores["any_mention"] = _scores(splits, predicted, coref=True)
        if job.detector and job.extractor:
            scores["given_events"] = _scores(splits, predict(given_events=True))
    if isinstance(job.detector, ClassifierSettings) and job.detector.folds:
        scores["cross_validation"] = cross_validate(run, job, job.detector, splits)
    about = card(job, Corpus(splits.ontology, splits.train), scores)
    storage.write_text(f"{location}/model/README.md", about)
    storage.write_json(f"{location}/metrics.json", scores)


def score_names(job: Job) -> list[str]:
    """The F1s that say how good the job's stages are."""
    detection = "trigger_c" if isinstance(job.detector, TriggerSettings) else "detection"
    return [detection] * bool(job.detector) + ["arg_i", "arg_c", "head_c"] * bool(job.extractor)


def _has_mentions(documents: list[Document]) -> bool:
    events = (event for document in documents for event in document.events or ())
    return any(argument.mentions for event in events for argument in event.arguments or ())


def _scores(splits: Splits, predicted: list[Document], coref: bool = False) -> dict[str, Any]:
    scores = {"dev": metrics.score(splits.dev, predicted[: len(splits.dev)], coref=coref)}
    if splits.test:
        scores["test"] = metrics.score(splits.test, predicted[len(splits.dev) :], coref=coref)
    return scores


def _predict(run: Run, job: Job, model: str, splits: Splits, given_events: bool) -> list[Document]:
    """Dev, and then test."""
    documents, load = splits.dev + splits.test, partial(folder.load, model, given_events)
    if run.on_laptop:
        return load().predict(documents)
    from docevent.distributed import data

    table, placement = parquet.to_table(documents), run.place(job.resources)
    blocks = data.map_table(partial(_on_tables, load), table, placement)
    return [document for block in blocks for document in parquet.from_table(block)]


def _on_tables(load: Callable[[], Model]) -> Callable[[pa.Table], pa.Table]:
    model = load()
    return lambda table: parquet.to_table(model.predict(parquet.from_table(table)))
