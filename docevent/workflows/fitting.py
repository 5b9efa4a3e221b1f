"""From a job and its documents to trained weights, for `train` and for each trial of `tune`.

Each kind of model is imported when it is needed: transformers takes longer to import than the
SVM takes to train.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from docevent import storage
from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement, one_core
from docevent.distributed.tasks import map_tasks
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.ngrams import KnownCounts
from docevent.models.detection.svm import train_svm
from docevent.models.embedding import KnownVectors
from docevent.ontology import Corpus
from docevent.settings import (
    ClassifierSettings,
    Job,
    SelectorSettings,
    T5Settings,
    TrainingSettings,
)
from docevent.training.loop import Diverged, Learner, Step
from docevent.workflows import vectors
from docevent.workflows.augment import augmented
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits

MakeLearner = Callable[[Path | None], Learner]


@dataclass(frozen=True)
class Fit:
    """One stage's training, ready to be called in any process."""

    section: str
    examples: int
    placement: Placement | None  # none: in the calling process, with no Ray
    train: Callable[[str, Send], Step]  # leaves `weights/SECTION` in the folder that it is given

    def __call__(self, location: str, send: Send) -> Step:
        """Train, or resume, and leave only the best weights and their step in `location`."""
        if not (best := best_step(location, self.section)):
            best = self.train(location, send)
            storage.write_json(f"{location}/{self.section}-best.json", asdict(best))
        storage.remove_folder(f"{location}/{self.section}-checkpoints")
        return best


def best_step(location: str, section: str) -> Step | None:
    """What a `Fit` left in `location`, if it finished."""
    path = f"{location}/{section}-best.json"
    return Step(**storage.read_json(path)) if storage.exists(path) else None


def copy_stage(section: str, source: str, location: str) -> None:
    """As if a `Fit` had finished in `location` too."""
    storage.copy_folder(f"{source}/weights/{section}", f"{location}/weights/{section}")
    best = storage.read_json(f"{source}/{section}-best.json")
    storage.write_json(f"{location}/{section}-best.json", best)


def prepare(run: Run, job: Job, splits: Splits, trial: bool = False) -> list[Fit]:
    """All stages before any trains, so that a mistake in the last one costs no training."""
    run.note(*splits.notes)
    return [_prepare_stage(run, job, settings, splits, trial) for settings in job.stages]


def _prepare_stage(run: Run, job: Job, settings: Any, splits: Splits, trial: bool) -> Fit:
    if isinstance(settings, ClassifierSettings) and settings.is_svm:
        return _svm(run, job, settings, splits, trial)
    placement = run.place(job.resources, trial)
    neural: Any = {"classifier": _encoder, "t5": _t5, "triggers": _selector, "spans": _selector}
    learner, examples = neural[settings.method](run, job, settings, splits)
    train = partial(_ddp, learner, settings, job.seed, placement)
    return Fit(settings.section, examples, placement, train)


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


def lessons_of(run: Run, job: Job, settings: ClassifierSettings, splits: Splits) -> Lessons:
    return run.once(
        ("lessons", job.data, job.augment, settings.title),
        lambda: Lessons.of(augmented(run, job, splits), splits.dev, settings),
    )


def _svm(run: Run, job: Job, settings: ClassifierSettings, splits: Splits, trial: bool) -> Fit:
    placement = None if run.on_laptop and not trial else run.place(one_core(job.resources))
    lessons = lessons_of(run, job, settings, splits)
    embed = known_vectors(run, job, settings, lessons)
    counts = known_counts(run, settings, lessons)

    def train_here(location: str) -> Step:
        svm, decision, dev = train_svm(lessons, settings, embed, job.seed, counts)
        with storage.writing_folder(f"{location}/weights/detector") as folder:
            svm.save(folder)
            decision.save(folder)
        return Step(number=1, total=1, epoch=1, loss=0.0, rate=0.0, dev=dev)

    def train(location: str, _: Send) -> Step:
        return (
            map_tasks(train_here, [location], placement)[0] if placement else train_here(location)
        )

    return Fit("detector", len(lessons.texts), placement, train)


def _encoder(
    run: Run, job: Job, settings: ClassifierSettings, splits: Splits
) -> tuple[MakeLearner, int]:
    from docevent.models.detection.encoder import Windows
    from docevent.models.detection.learner import EncoderLearner, EncoderLessons

    Windows(settings.model, settings)  # a wrong name fails before any summary is written
    lessons = lessons_of(run, job, settings, splits)
    key = "windows", id(lessons), settings.model, settings.window, settings.truncate
    data = run.once(key, partial(EncoderLessons.of, lessons, settings))
    run.note(*data.notes)
    return partial(EncoderLearner, data, settings), len(data.examples)


def _t5(run: Run, job: Job, settings: T5Settings, splits: Splits) -> tuple[MakeLearner, int]:
    from docevent.models.arguments.learner import ExtractorLearner
    from docevent.models.arguments.training_set import TrainingSet

    shaping = TrainingSet.depends_on(settings)

    def build() -> TrainingSet:
        embed = partial(vectors.embed, run, (settings.retriever, settings.precision), job.resources)
        with run.progress.stage("Preparing the examples"):
            return TrainingSet.build(
                shaping, splits.ontology, splits.train, splits.dev, splits.foreign, embed
            )

    data = run.once(("training set", job.data, shaping), build)
    run.note(*data.notes)
    return partial(ExtractorLearner, data, settings), len(data.examples)


def _selector(
    run: Run, job: Job, settings: SelectorSettings, splits: Splits
) -> tuple[MakeLearner, int]:
    from docevent.models.spans.learner import SpanLearner, lessons_for

    corpora = [Corpus(splits.ontology, splits.train), *splits.also]
    key = (
        "questions",
        job.data,
        settings.section,
        settings.model,
        settings.window,
        vars(settings).get("context"),
    )
    data = run.once(key, partial(lessons_for, corpora, settings))
    run.note(*data.notes)
    dev = Corpus(splits.ontology, splits.dev)
    return partial(SpanLearner, data, dev, settings), len(data.questions)


def _ddp(
    make_learner: MakeLearner,
    settings: TrainingSettings,
    seed: int,
    placement: Placement,
    location: str,
    send: Send,
) -> Step:
    from docevent.distributed.train import train

    checkpoints = f"{location}/{settings.section}-checkpoints"
    try:
        weights, best = train(make_learner, settings, seed, placement, checkpoints, send)
    except Diverged:
        storage.remove_folder(checkpoints)
        raise
    storage.copy_folder(weights, f"{location}/weights/{settings.section}")
    return best
