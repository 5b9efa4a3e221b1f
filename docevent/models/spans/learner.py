"""The trigger detector and the span extractor as the training loop sees them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from torch import nn

from docevent import metrics
from docevent.models.devices import Share
from docevent.models.spans import weights
from docevent.models.spans.arguments import SpanExtractor
from docevent.models.spans.lessons import Lessons, argument_lessons, trigger_lessons
from docevent.models.spans.selector import Selector
from docevent.models.spans.triggers import TriggerDetector
from docevent.ontology import Corpus
from docevent.records import Document, Event, mostly_triggered
from docevent.settings import SelectorSettings, SpanSettings

_THRESHOLDS = [step / 20 for step in range(1, 20)]


def lessons_for(corpora: Sequence[Corpus], settings: SelectorSettings) -> Lessons:
    source = weights.source_of(settings.model, settings.section)
    reader = weights.PretrainedReader(source, settings.window)
    if isinstance(settings, SpanSettings):
        return argument_lessons(reader, corpora, settings.context)
    return trigger_lessons(reader, corpora)


class SpanLearner:
    state = None

    def __init__(
        self, lessons: Lessons, dev: Corpus, settings: SelectorSettings, saved: Path | None
    ) -> None:
        """Start from `settings.model` or, to resume, from the folder that `save` wrote."""
        source = saved or weights.source_of(settings.model, settings.section)
        self.selector = weights.start(source, settings.window, lessons.shape)
        self.network = self.selector.network
        self.network.freeze(settings.frozen)
        self.examples, self._dev = lessons.questions, dev

    @property
    def fresh(self) -> list[nn.Parameter]:
        return list(self.network.head.parameters())

    def before_step(self, step: int, share: Share) -> None:
        """There is no state but the weights."""

    def score_dev(self, share: Share) -> float:
        """Trigger-C or Arg-C, at the best threshold, which the selector keeps."""
        gold, finds_triggers = self._dev.documents, bool(self.network.types)
        stage = TriggerDetector if finds_triggers else SpanExtractor
        found = share(stage(self._at(_THRESHOLDS[0]), self._dev.ontology).predict, gold)
        metric = "trigger_c" if finds_triggers else "arg_c"
        # An event with no trigger is taught any mention, so it is scored on any.
        coref = not mostly_triggered(gold)

        def f1(threshold: float) -> float:
            kept = [_above(document, threshold, finds_triggers) for document in found]
            scores = metrics.score(gold, kept, coref=coref, heads=False)
            return scores[metric]["f1"] if metric in scores else 0.0

        threshold, score = best_threshold(f1)
        self.selector = self._at(threshold)
        return score

    def save(self, folder: Path) -> None:
        weights.save(self.selector, folder)

    def _at(self, threshold: float) -> Selector:
        return replace(self.selector, shape=replace(self.selector.shape, threshold=threshold))


def best_threshold(f1: Callable[[float], float]) -> tuple[float, float]:
    """The best together with its neighbours, since a small dev set has peaks by chance."""
    scores = [f1(threshold) for threshold in _THRESHOLDS]

    def merit(i: int) -> tuple[float, float]:
        return fmean([scores[i], *scores[max(i - 2, 0) : i + 3]]), -abs(_THRESHOLDS[i] - 0.5)

    best = max(range(len(scores)), key=merit)
    return _THRESHOLDS[best], scores[best]


def _above(document: Document, threshold: float, whole_events: bool) -> Document:
    def trimmed(event: Event) -> Event:
        kept = tuple(each for each in event.arguments or () if (each.score or 0) >= threshold)
        return replace(event, arguments=kept)

    events: Sequence[Event] = document.events or ()
    if whole_events:
        return replace(document, events=tuple(e for e in events if (e.score or 0) >= threshold))
    return replace(document, events=tuple(map(trimmed, events)))
