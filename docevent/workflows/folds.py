"""Cross-validation of a detector, with each fold as a Ray task."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from docevent import metrics
from docevent.distributed.placement import one_core
from docevent.distributed.tasks import map_tasks
from docevent.models.detection.detector import Detector
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.ngrams import KnownCounts
from docevent.models.detection.svm import train_svm
from docevent.models.embedding import Embed
from docevent.records import Document
from docevent.settings import ClassifierSettings, Job
from docevent.training import loop
from docevent.workflows.augment import augmented
from docevent.workflows.fitting import known_counts, known_vectors, lessons_of
from docevent.workflows.partition import folds
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def cross_validate(
    run: Run, job: Job, settings: ClassifierSettings, splits: Splits
) -> dict[str, Any]:
    """The scores of all held-out predictions together, and each fold's macro-F1."""
    count = settings.folds or 0
    each = one_core(job.resources) if settings.is_svm else replace(job.resources, workers=1)
    placement = run.place(each, trial=True)
    documents = augmented(run, job, splits)
    lessons = lessons_of(run, job, settings, splits)
    embed, counts = known_vectors(run, job, settings, lessons), known_counts(run, settings, lessons)
    parts = folds(documents, count, job.seed)
    work = partial(_predict_fold, parts, splits.dev, settings, embed, counts, job.seed)
    with run.progress.stage(f"Cross-validating in {count} folds"):
        predicted = map_tasks(work, range(count), placement)
    gold = [held_out for _, held_out in parts]
    f1 = [metrics.score(*pair)["detection"]["f1"] for pair in zip(gold, predicted, strict=True)]
    pooled = metrics.score(*([d for each in side for d in each] for side in (gold, predicted)))
    return {"mean": fmean(f1), "std": stdev(f1), "folds": f1, **pooled}


def _predict_fold(
    parts: list[tuple[list[Document], list[Document]]],
    dev: list[Document],
    settings: ClassifierSettings,
    embed: Embed | None,
    counts: KnownCounts | None,
    seed: int,
    number: int,
) -> list[Document]:
    """As in the run itself, dev picks the epoch and the thresholds; the fold picks nothing."""
    train, held_out = parts[number]
    lessons = Lessons.of(train, dev, settings)
    if not settings.is_svm:
        return _predict_by_encoder(lessons, held_out, settings, seed)
    svm, decision, _ = train_svm(lessons, settings, embed, seed, counts)
    return Detector(svm, decision, settings).predict(held_out)


def _predict_by_encoder(
    lessons: Lessons, held_out: list[Document], settings: ClassifierSettings, seed: int
) -> list[Document]:
    from docevent.models.detection.learner import EncoderLearner, EncoderLessons

    learners: list[EncoderLearner] = []
    by_dev_score: dict[float, list[Document]] = {}

    def make_learner(saved: Path | None) -> EncoderLearner:
        learners.append(EncoderLearner(EncoderLessons.of(lessons, settings), settings, saved))
        return learners[0]

    def on_checkpoint(step: loop.Step, _: Path | None) -> None:
        detector = learners[0].detector
        if detector and step.dev is not None and step.dev >= max(by_dev_score, default=0.0):
            by_dev_score[step.dev] = detector.predict(held_out)

    with loop.naming_the_remedy(settings):
        loop.fit(make_learner, settings, seed, None, lambda _: None, on_checkpoint)
    return by_dev_score[max(by_dev_score)]
