"""The README of a model folder."""

from pathlib import Path

from docevent.ontology import Ontology
from docevent.settings import DetectorSettings, ExtractorSettings, Job

_SHARING = "Share it only where you may share the data."


def card(job: Job, ontology: Ontology) -> str:
    types = f"{len(ontology)} types, which `manifest.json` lists"
    parts = [
        *(_detector(job.detector, types) if job.detector else ()),
        *(_extractor(job.extractor, types) if job.extractor else ()),
    ]
    return "\n\n".join(parts) + "\n"


def _detector(settings: DetectorSettings, types: str) -> list[str]:
    kind = "A linear SVM" if settings.is_svm else f"A fine-tuned `{Path(settings.model).name}`"
    parts = [
        "# A docevent event detector",
        f"{kind}. It labels documents with events of {types}.",
        "    docevent predict THIS_FOLDER articles.jsonl events.jsonl",
    ]
    if settings.is_svm:
        parts.append(f"`detector/terms.json` holds words of the training text. {_SHARING}")
    return parts


def _extractor(settings: ExtractorSettings, types: str) -> list[str]:
    parts = [
        "# A docevent argument extractor",
        f"`{Path(settings.model).name}` with `demonstrations: {settings.demonstrations}`. "
        f"It fills in the arguments of events of {types}.",
        "    docevent predict THIS_FOLDER events.jsonl filled.jsonl",
    ]
    if settings.demonstrations not in ("none", "random-words"):
        parts.append(
            "**This folder holds training text**: the demonstrations in "
            f"`extractor/index.safetensors` can be read back. {_SHARING}"
        )
    return parts
