"""Cross-validation of a detector, with its folds side by side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from joblib import Parallel, cpu_count, delayed

from docevent import metrics
from docevent.distributed.tasks import map_tasks
from docevent.settings import ClassifierSettings, Job
from docevent.workflows.augment import augmented
from docevent.workflows.classifier_inputs import known_counts, known_vectors, lessons_of
from docevent.workflows.fold import predict_fold
from docevent.workflows.partition import folds
from docevent.workflows.run import Run
from docevent.workflows.selection import spread
from docevent.workflows.splits import Splits


def cross_validate(
    run: Run, job: Job, settings: ClassifierSettings, splits: Splits
) -> dict[str, Any]:
    """The scores of all held-out predictions together, and each fold's macro-F1."""
    count = settings.folds or 0
    documents = augmented(run, job, splits)
    lessons = lessons_of(run, job, settings, splits)
    embed, counts = known_vectors(run, job, settings, lessons), known_counts(run, settings, lessons)
    parts = folds(documents, count, job.seed)
    work = partial(predict_fold, splits.dev, settings, embed, counts, job.seed)
    if settings.is_svm and run.without_ray:
        apply: Any = _in_processes  # Ray would take longer to start than the folds take
    else:
        each = job.resources.one_core() if settings.is_svm else replace(job.resources, workers=1)
        apply = partial(map_tasks, placement=run.place(each, trial=True))
    with run.progress.stage(f"Cross-validating in {count} folds"):
        predicted = apply(work, parts)
    gold = [held_out for _, held_out in parts]
    f1 = [metrics.score(*pair)["detection"]["f1"] for pair in zip(gold, predicted, strict=True)]
    pooled = metrics.score(*([d for each in side for d in each] for side in (gold, predicted)))
    return {**spread(f1), "folds": f1, **pooled}


def _in_processes(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """A few more than there are cores, if that saves a last round with idle ones."""
    rounds = max(1, len(items) // cpu_count())
    return Parallel(n_jobs=math.ceil(len(items) / rounds))(map(delayed(function), items))
