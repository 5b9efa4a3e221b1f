"""One fold of a cross-validation. A process that runs an SVM's imports neither torch nor Ray."""

from pathlib import Path

from docevent.models.detection.detector import Detector
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.ngrams import KnownCounts
from docevent.models.detection.svm import train_svm
from docevent.models.embedding import Embed
from docevent.records import Document
from docevent.settings import ClassifierSettings


def predict_fold(
    dev: list[Document],
    settings: ClassifierSettings,
    embed: Embed | None,
    counts: KnownCounts | None,
    seed: int,
    fold: tuple[list[Document], list[Document]],
) -> list[Document]:
    """As in the run itself, dev picks the epoch and the thresholds; the fold picks nothing."""
    train, held_out = fold
    lessons = Lessons.of(train, dev, settings)
    if not settings.is_svm:
        return _predict_by_encoder(lessons, held_out, settings, seed)
    svm, decision, _ = train_svm(lessons, settings, embed, seed, counts)
    return Detector(svm, decision, settings).predict(held_out)


def _predict_by_encoder(
    lessons: Lessons, held_out: list[Document], settings: ClassifierSettings, seed: int
) -> list[Document]:
    from docevent.models import precision
    from docevent.models.detection.learner import EncoderLearner, EncoderLessons
    from docevent.models.devices import default_device
    from docevent.training import loop

    learners: list[EncoderLearner] = []
    by_dev_score: dict[float, list[Document]] = {}

    def make_learner(saved: Path | None) -> EncoderLearner:
        learners.append(EncoderLearner(EncoderLessons.of(lessons, settings), settings, saved))
        return learners[0]

    def on_checkpoint(step: loop.Step, _: Path | None) -> None:
        detector = learners[0].detector
        if detector and step.dev is not None and step.dev >= max(by_dev_score, default=0.0):
            with precision.training(default_device(), settings.precision):
                by_dev_score[step.dev] = detector.predict(held_out)

    with loop.naming_the_remedy(settings):
        loop.fit(make_learner, settings, seed, None, lambda _: None, on_checkpoint)
    return by_dev_score[max(by_dev_score)]
