"""How each method's stage is read from its folder.

Each is imported when it is needed, since importing transformers takes seconds.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from docevent.models.model import Stage
from docevent.ontology import Ontology
from docevent.settings import ClassifierSettings, SpanSettings, T5Settings, TriggerSettings

SCREEN = "screen"  # within a trigger detector's folder


def _classifier(folder: Path, _: Ontology, settings: ClassifierSettings) -> Stage:
    from docevent.models.detection.detector import Detector

    return Detector.load(folder, settings)


def _triggers(folder: Path, ontology: Ontology, settings: TriggerSettings) -> Stage:
    from docevent.models.spans import triggers, weights

    detector = triggers.TriggerDetector(weights.load(folder, settings), ontology)
    if not (folder / SCREEN).exists():
        return detector
    from docevent.models.detection.screen import Screened

    return Screened.load(folder / SCREEN, detector)


def _spans(folder: Path, ontology: Ontology, settings: SpanSettings) -> Stage:
    from docevent.models.spans import arguments, weights

    return arguments.SpanExtractor(weights.load(folder, settings), ontology)


def _t5(folder: Path, ontology: Ontology, settings: T5Settings) -> Stage:
    from docevent.models.arguments.extractor import Extractor

    return Extractor.load(folder, ontology, settings)


LOADERS: dict[str, Callable[[Path, Ontology, Any], Any]] = {
    "classifier": _classifier,
    "triggers": _triggers,
    "spans": _spans,
    "t5": _t5,
}
