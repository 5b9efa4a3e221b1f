"""From trained weights to a model folder and its scores."""

from collections.abc import Callable
from functools import partial

import pyarrow as pa

from docevent import formats, metrics, storage
from docevent.formats import parquet
from docevent.models import folder
from docevent.records import Document
from docevent.settings import Job
from docevent.workflows.folds import cross_validate
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def finish(run: Run, job: Job, splits: Splits, weights: str, location: str) -> None:
    """Export the model to `location`, and score what was exported, as a user would load it."""
    with run.progress.stage("Saving and scoring the model"):
        folder.export(weights, job, splits.ontology, f"{location}/model")
        documents = _predict(run, job, f"{location}/model", splits.dev + splits.test)
        dev, test = documents[: len(splits.dev)], documents[len(splits.dev) :]
        scores = {"dev": metrics.score(splits.dev, dev)}
        if test:
            formats.write(test, f"{location}/predictions.jsonl")
            scores["test"] = metrics.score(splits.test, test)
    if job.detector and job.detector.folds:
        scores["cross_validation"] = cross_validate(run, job, job.detector, splits)
    storage.write_json(f"{location}/metrics.json", scores)


def _predict(run: Run, job: Job, model: str, documents: list[Document]) -> list[Document]:
    if run.on_laptop:
        return folder.load(model).predict(documents)
    from docevent.distributed import data

    table, placement = parquet.to_table(documents), run.place(job.resources)
    blocks = data.map_table(partial(_predictor, model), table, placement)
    return [document for block in blocks for document in parquet.from_table(block)]


def _predictor(location: str) -> Callable[[pa.Table], pa.Table]:
    model = folder.load(location)
    return lambda table: parquet.to_table(model.predict(parquet.from_table(table)))
