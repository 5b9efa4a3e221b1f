"""The README of a model folder."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docevent.ontology import Ontology
from docevent.settings import ClassifierSettings, Job, T5Settings, TriggerSettings

_SHARING = "Share it only where you may share the data."


def card(job: Job, ontology: Ontology) -> str:
    source = "articles" if job.detector else "given-events"
    parts = [
        "# A docevent model",
        f"It knows {len(ontology)} event types, which `manifest.json` lists.",
        *(paragraph for stage in job.stages for paragraph in _stage(stage)),
        f"    docevent predict THIS_FOLDER {source}.jsonl events.jsonl",
    ]
    return "\n\n".join(parts) + "\n"


def _stage(settings: Any) -> Iterator[str]:
    tuned = f"A model fine-tuned from `{Path(settings.model).name}`"
    if isinstance(settings, ClassifierSettings):
        yield f"{'A linear SVM' if settings.is_svm else tuned} labels documents with events."
        if settings.is_svm:
            yield f"`detector/terms.json` holds words of the training text. {_SHARING}"
    elif isinstance(settings, TriggerSettings):
        yield f"{tuned} finds each event's trigger and type."
    elif isinstance(settings, T5Settings):
        yield f"{tuned} writes arguments, with `demonstrations: {settings.demonstrations}`."
        if settings.demonstrations not in ("none", "random-words"):
            yield (
                "**This folder holds training text**: the demonstrations in "
                f"`extractor/index.safetensors` can be read back. {_SHARING}"
            )
    else:
        yield f"{tuned} selects the events' arguments in the text."
