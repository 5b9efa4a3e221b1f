"""What a classifier learns from, made once for all of a run's trials and folds."""

from functools import partial

from docevent.models.detection.lessons import Lessons
from docevent.models.detection.ngrams import KnownCounts
from docevent.models.embedding import KnownVectors
from docevent.settings import ClassifierSettings, Job
from docevent.workflows import vectors
from docevent.workflows.augment import augmented
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def lessons_of(run: Run, job: Job, settings: ClassifierSettings, splits: Splits) -> Lessons:
    return run.once(
        ("lessons", job.data, job.augment, settings.title),
        lambda: Lessons.of(augmented(run, job, splits), splits.dev, settings),
    )


def known_vectors(
    run: Run, job: Job, settings: ClassifierSettings, lessons: Lessons
) -> KnownVectors | None:
    """The S-BERT vectors of all that an SVM reads in training, if it reads any."""
    if not (settings.is_svm and (name := settings.embedder)):
        return None
    texts, model = lessons.texts + lessons.dev_texts, (name, settings.precision)
    return run.once(
        ("known vectors", model, *texts),
        lambda: KnownVectors(texts, vectors.embed(run, model, job.resources, texts)),
    )


def known_counts(run: Run, settings: ClassifierSettings, lessons: Lessons) -> KnownCounts | None:
    """The n-grams of all that an SVM reads in training, counted once for its trials and folds."""
    if not settings.is_svm:
        return None
    texts, options = lessons.texts + lessons.dev_texts, (settings.ngrams, settings.min_df)
    return run.once(("counts", id(lessons), options), partial(KnownCounts, texts, *options))
