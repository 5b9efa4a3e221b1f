"""From a job and its documents to each stage's `Fit`, for `train` and for each trial of `tune`.

Each method is imported when it is needed: transformers takes longer to import than the SVM takes
to train.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from docevent.ontology import Corpus
from docevent.settings import ClassifierSettings, Job, SelectorSettings, T5Settings
from docevent.workflows import vectors
from docevent.workflows.classifier_inputs import known_counts, known_vectors, lessons_of
from docevent.workflows.fit import Fit
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


def prepare(run: Run, job: Job, splits: Splits) -> list[Fit]:
    """All stages before any trains, so that a mistake in the last one costs no training."""
    run.note(*splits.notes)
    return [_PREPARERS[settings.method](run, job, settings, splits) for settings in job.stages]


def _classifier(run: Run, job: Job, settings: ClassifierSettings, splits: Splits) -> Fit:
    return (_svm if settings.is_svm else _encoder)(run, job, settings, splits)


def _svm(run: Run, job: Job, settings: ClassifierSettings, splits: Splits) -> Fit:
    from docevent.models.detection.svm import train_svm

    placement, lessons = run.one_core(job.resources), lessons_of(run, job, settings, splits)
    embed, counts = known_vectors(run, job, settings, lessons), known_counts(run, settings, lessons)
    train = run.bound(train_svm, lessons, settings, embed, job.seed, counts)

    def learn(folder: Path) -> float:
        svm, decision, dev = train()
        svm.save(folder)
        decision.save(folder)
        return dev

    return Fit.in_one_call(settings.section, len(lessons.texts), placement, learn)


def _encoder(run: Run, job: Job, settings: ClassifierSettings, splits: Splits) -> Fit:
    from docevent.models.detection.encoder import Windows
    from docevent.models.detection.learner import EncoderLearner, EncoderLessons

    placement = run.place_training(job.resources)
    Windows(settings.model, settings)  # a wrong name fails before any summary is written
    lessons = lessons_of(run, job, settings, splits)
    key = "windows", id(lessons), settings.model, settings.window, settings.truncate
    data = run.once(key, partial(EncoderLessons.of, lessons, settings))
    run.note(*data.notes)
    learner = run.bound(EncoderLearner, data, settings)
    return Fit.by_epochs(settings, len(data.examples), placement, learner, job.seed)


def _t5(run: Run, job: Job, settings: T5Settings, splits: Splits) -> Fit:
    from docevent.models.arguments.learner import ExtractorLearner
    from docevent.models.arguments.training_set import TrainingSet

    placement, shaping = run.place_training(job.resources), TrainingSet.depends_on(settings)

    def build() -> TrainingSet:
        embed = partial(vectors.embed, run, (settings.retriever, settings.precision), job.resources)
        with run.progress.stage("Preparing the examples"):
            return TrainingSet.build(
                shaping, splits.ontology, splits.train, splits.dev, splits.foreign, embed
            )

    data = run.once(("training set", job.data, shaping), build)
    run.note(*data.notes)
    learner = run.bound(ExtractorLearner, data, settings)
    return Fit.by_epochs(settings, len(data.examples), placement, learner, job.seed)


def _selector(run: Run, job: Job, settings: SelectorSettings, splits: Splits) -> Fit:
    from docevent.models.spans.learner import SpanLearner, lessons_for

    placement = run.place_training(job.resources)
    corpora = [Corpus(splits.ontology, splits.train), *splits.also]
    shaping = settings.section, settings.model, settings.window, vars(settings).get("context")
    data = run.once(("questions", job.data, shaping), partial(lessons_for, corpora, settings))
    run.note(*data.notes)
    learner = run.bound(SpanLearner, data, Corpus(splits.ontology, splits.dev), settings)
    return Fit.by_epochs(settings, len(data.questions), placement, learner, job.seed)


_PREPARERS: dict[str, Callable[[Run, Job, Any, Splits], Fit]] = {
    "classifier": _classifier,
    "triggers": _selector,
    "spans": _selector,
    "t5": _t5,
}
