"""The steps that `train` and every trial of `tune` have in common."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from docevent import formats, metrics, storage
from docevent.distributed import data, session
from docevent.distributed import train as ddp
from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement, place
from docevent.models import folder
from docevent.models.arguments.learner import ExtractorLearner
from docevent.models.arguments.training_set import TrainingSet
from docevent.models.embedding import Embedder
from docevent.settings import Job
from docevent.training.loop import Diverged, Step
from docevent.workflows.logs import logging_to
from docevent.workflows.predict import predicted
from docevent.workflows.progress import Progress
from docevent.workflows.splits import Splits


@dataclass
class Run:
    """A command at work on its output folder, with Ray up."""

    output: str
    progress: Progress
    on_laptop: bool  # this process has all the hardware, so predicting here saves starting actors
    _training_sets: dict[Any, TrainingSet] = field(default_factory=dict)

    def training_set(self, job: Job, splits: Splits) -> TrainingSet:
        """The examples and their index, built once for all the jobs that can share them."""
        settings = TrainingSet.depends_on(job.extractor)
        if (key := (job.data, settings)) not in self._training_sets:
            with self.progress.stage("Preparing the examples"):
                built = TrainingSet.build(
                    settings,
                    splits.ontology,
                    splits.train,
                    splits.dev,
                    splits.foreign,
                    partial(self._embed, job),
                )
            for note in splits.notes + built.notes:
                self.progress.note(note)
            self._training_sets[key] = built
        return self._training_sets[key]

    def finish(self, job: Job, splits: Splits, weights: str, location: str) -> dict[str, Any]:
        """Export the model to `location`, and score what was exported, as a user would load it."""
        with self.progress.stage("Saving and scoring the model"):
            folder.export(weights, job, splits.ontology, f"{location}/model")
            resources = None if self.on_laptop else job.resources
            documents = list(predicted(f"{location}/model", splits.dev + splits.test, resources))
            dev, test = documents[: len(splits.dev)], documents[len(splits.dev) :]
            scores = {"dev": metrics.score(splits.dev, dev)}
            if test:
                formats.write(test, f"{location}/predictions.jsonl")
                scores["test"] = metrics.score(splits.test, test)
        storage.write_json(f"{location}/metrics.json", scores)
        return scores

    def _embed(self, job: Job, texts: list[str]) -> np.ndarray:
        name = job.extractor.retriever
        stored = (
            f"{self.output}/vectors/{sha256(repr((name, texts)).encode()).hexdigest()[:16]}.npy"
        )
        if not storage.exists(stored):
            Embedder(name, "cpu")  # a wrong name fails here, in a sentence, not in every actor
            table = pa.table({"text": texts})
            with self.progress.stage(f"Embedding {len(texts):,} passages"):
                blocks = list(data.map_table(partial(_embedder, name), table, place(job.resources)))
            values = [block["vector"].combine_chunks().flatten().to_numpy() for block in blocks]
            with storage.writing(stored) as stream:
                np.save(stream, np.concatenate(values).reshape(len(texts), -1))
        return np.load(io.BytesIO(storage.read_bytes(stored)))


def for_workers(job: Job) -> Job:
    """The job with any model folder named absolutely: workers run in another folder."""
    names = {key: getattr(job.extractor, key) for key in ("model", "retriever")}
    folders: dict[str, Any] = {
        key: storage.absolute(name) for key, name in names.items() if storage.exists(name)
    }
    return replace(job, extractor=replace(job.extractor, **folders))


@contextmanager
def running(output: str) -> Iterator[Run]:
    on_laptop = not session.has_cluster() and not torch.cuda.is_available()
    with (
        storage.writing_folder(f"{output}/logs") as logs,
        logging_to(logs / "ray.log") as terminal,
        Progress(terminal, logs / "curves") as progress,
        session.connected(),
    ):
        yield Run(output, progress, on_laptop)


def fit(job: Job, examples: TrainingSet, placement: Placement, location: str, send: Send) -> Step:
    """Train, or resume, and leave only the best weights and their step in `location`."""
    if not (best := best_step(location)):
        learner = partial(ExtractorLearner, examples, job.extractor)
        checkpoints = f"{location}/checkpoints"
        try:
            weights, best = ddp.train(
                learner, job.extractor, job.seed, placement, checkpoints, send
            )
        except Diverged:
            storage.remove_folder(location)
            raise
        storage.copy_folder(weights, f"{location}/weights")
        storage.write_json(f"{location}/best.json", asdict(best))
        storage.remove_folder(checkpoints)
    return best


def best_step(location: str) -> Step | None:
    """What `fit` left in `location`, if it finished."""
    path = f"{location}/best.json"
    return Step(**storage.read_json(path)) if storage.exists(path) else None


def _embedder(name: str) -> data.TableFunction:
    embed = Embedder(name)

    def apply(table: pa.Table) -> pa.Table:
        vectors = embed(table["text"].to_pylist())
        return pa.table(
            {"vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])}
        )

    return apply
