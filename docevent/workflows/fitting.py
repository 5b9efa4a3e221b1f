"""From a job and its documents to trained weights, for `train` and for each trial of `tune`.

Each kind of model is imported when it is needed: transformers takes longer to import than the
SVM takes to train.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from docevent import storage
from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement, one_core
from docevent.distributed.tasks import map_tasks
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.svm import train_svm
from docevent.models.embedding import KnownVectors
from docevent.settings import DetectorSettings, ExtractorSettings, Job, TrainingSettings
from docevent.training.loop import Diverged, Learner, Step
from docevent.workflows import vectors
from docevent.workflows.augment import augmented
from docevent.workflows.run import Run
from docevent.workflows.splits import Splits


@dataclass(frozen=True)
class Fit:
    """A model's training, ready to be called in any process."""

    examples: int
    placement: Placement | None  # none: in the calling process, with no Ray
    train: Callable[[str, Send], Step]  # leaves `weights` in the folder that it is given

    def __call__(self, location: str, send: Send) -> Step:
        """Train, or resume, and leave only the best weights and their step in `location`."""
        if not (best := best_step(location)):
            best = self.train(location, send)
            storage.write_json(f"{location}/best.json", asdict(best))
        storage.remove_folder(f"{location}/checkpoints")
        return best


def best_step(location: str) -> Step | None:
    """What a `Fit` left in `location`, if it finished."""
    path = f"{location}/best.json"
    return Step(**storage.read_json(path)) if storage.exists(path) else None


def prepare(run: Run, job: Job, splits: Splits, trial: bool = False) -> Fit:
    run.note(*splits.notes)
    if job.detector and job.detector.is_svm:
        return _svm(run, job, job.detector, splits, trial)
    placement = run.place(job.resources, trial)
    if job.detector:
        return _encoder(run, job, job.detector, splits, placement)
    assert job.extractor
    return _extractor(run, job, job.extractor, splits, placement)


def known_vectors(
    run: Run, job: Job, settings: DetectorSettings, lessons: Lessons
) -> KnownVectors | None:
    """The S-BERT vectors of all that an SVM reads in training, if it reads any."""
    if not (settings.is_svm and (name := settings.embedder)):
        return None
    texts = lessons.texts + lessons.dev_texts
    return run.once(
        ("known vectors", name, *texts),
        lambda: KnownVectors(texts, vectors.embed(run, name, job.resources, texts)),
    )


def lessons_of(run: Run, job: Job, settings: DetectorSettings, splits: Splits) -> Lessons:
    return run.once(
        ("lessons", job.data, job.augment, settings.title),
        lambda: Lessons.of(augmented(run, job, splits), splits.dev, settings),
    )


def _svm(run: Run, job: Job, settings: DetectorSettings, splits: Splits, trial: bool) -> Fit:
    placement = None if run.on_laptop and not trial else run.place(one_core(job.resources))
    lessons = lessons_of(run, job, settings, splits)
    embed = known_vectors(run, job, settings, lessons)

    def train_here(location: str) -> Step:
        svm, decision, dev = train_svm(lessons, settings, embed, job.seed)
        with storage.writing_folder(f"{location}/weights") as folder:
            svm.save(folder)
            decision.save(folder)
        return Step(number=1, total=1, epoch=1, loss=0.0, rate=0.0, dev=dev)

    def train(location: str, _: Send) -> Step:
        return (
            map_tasks(train_here, [location], placement)[0] if placement else train_here(location)
        )

    return Fit(len(lessons.texts), placement, train)


def _encoder(
    run: Run, job: Job, settings: DetectorSettings, splits: Splits, placement: Placement
) -> Fit:
    from docevent.models.detection.encoder import Windows
    from docevent.models.detection.learner import EncoderLearner, EncoderLessons

    Windows(settings.model, settings)  # a wrong name fails before any summary is written
    lessons = lessons_of(run, job, settings, splits)
    key = "windows", id(lessons), settings.model, settings.window, settings.truncate
    data = run.once(key, partial(EncoderLessons.of, lessons, settings))
    run.note(*data.notes)
    learner = partial(EncoderLearner, data, settings)
    return Fit(len(data.examples), placement, partial(_ddp, learner, settings, job.seed, placement))


def _extractor(
    run: Run, job: Job, settings: ExtractorSettings, splits: Splits, placement: Placement
) -> Fit:
    from docevent.models.arguments.learner import ExtractorLearner
    from docevent.models.arguments.training_set import TrainingSet

    shaping = TrainingSet.depends_on(settings)

    def build() -> TrainingSet:
        embed = partial(vectors.embed, run, settings.retriever, job.resources)
        with run.progress.stage("Preparing the examples"):
            return TrainingSet.build(
                shaping, splits.ontology, splits.train, splits.dev, splits.foreign, embed
            )

    data = run.once(("training set", job.data, shaping), build)
    run.note(*data.notes)
    learner = partial(ExtractorLearner, data, settings)
    return Fit(len(data.examples), placement, partial(_ddp, learner, settings, job.seed, placement))


def _ddp(
    make_learner: Callable[[Path | None], Learner],
    settings: TrainingSettings,
    seed: int,
    placement: Placement,
    location: str,
    send: Send,
) -> Step:
    from docevent.distributed.train import train

    try:
        weights, best = train(
            make_learner, settings, seed, placement, f"{location}/checkpoints", send
        )
    except Diverged:
        storage.remove_folder(location)
        raise
    storage.copy_folder(weights, f"{location}/weights")
    return best
