"""From trained weights to a model folder and its scores."""

from typing import Any

from docevent import formats, metrics, storage
from docevent.models import folder
from docevent.settings import Job
from docevent.workflows.folds import cross_validate
from docevent.workflows.predict import predicted
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def finish(run: Run, job: Job, splits: Splits, weights: str, location: str) -> dict[str, Any]:
    """Export the model to `location`, and score what was exported, as a user would load it."""
    with run.progress.stage("Saving and scoring the model"):
        folder.export(weights, job, splits.ontology, f"{location}/model")
        placement = None if run.on_laptop else run.place(job.resources)
        documents = list(predicted(f"{location}/model", splits.dev + splits.test, placement))
        dev, test = documents[: len(splits.dev)], documents[len(splits.dev) :]
        scores = {"dev": metrics.score(splits.dev, dev)}
        if test:
            formats.write(test, f"{location}/predictions.jsonl")
            scores["test"] = metrics.score(splits.test, test)
    if job.detector and job.detector.folds:
        scores["cross_validation"] = cross_validate(run, job, job.detector, splits)
    storage.write_json(f"{location}/metrics.json", scores)
    return scores
