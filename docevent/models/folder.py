"""The model folder: self-contained, movable and free of pickles.

Each stage is imported when it is needed, since importing transformers takes seconds.
"""

import tempfile
import uuid
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path

from safetensors import SafetensorError

from docevent import storage
from docevent.errors import UserError
from docevent.models.card import card
from docevent.models.embedding import Embedder
from docevent.models.model import Model
from docevent.ontology import EventType, Ontology
from docevent.settings import DetectorSettings, ExtractorSettings, Job
from docevent.storage import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def load(location: Location, threshold: float | Mapping[str, float] | None = None) -> Model:
    """Load a model folder into this process. It needs no network and no Ray."""
    manifest = read_manifest(location)
    ontology = {name: EventType(**fields) for name, fields in manifest["ontology"].items()}
    with storage.reading_folder(location) as folder:
        try:
            model = _load_stages(folder, ontology, manifest["job"])
        except SafetensorError as error:
            raise UserError(f"{location} has a damaged file; copy it again ({error}).") from None
    return model if threshold is None else model.with_threshold(threshold)


def _load_stages(folder: Path, ontology: Ontology, job: dict) -> Model:
    model = Model(ontology)
    if settings := job.get("detector"):
        from docevent.models.detection.detector import Detector

        detector = Detector.load(folder / "detector", DetectorSettings(**settings))
        model = replace(model, detector=detector)
    if settings := job.get("extractor"):
        from docevent.models.arguments.extractor import Extractor

        extractor = Extractor.load(folder / "extractor", ontology, ExtractorSettings(**settings))
        model = replace(model, extractor=extractor)
    return model


def read_manifest(location: Location) -> dict:
    if not storage.exists(f"{location}/{MANIFEST}"):
        inner = storage.exists(f"{location}/model/{MANIFEST}")
        hint = f" Did you mean {location}/model?" if inner else ""
        raise UserError(f"{location} is not a model folder: it has no {MANIFEST}.{hint}")
    manifest = storage.read_json(f"{location}/{MANIFEST}")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise UserError(
            f"{location} has model format {manifest.get('format_version')}, and this docevent "
            f"reads format {FORMAT_VERSION}. Upgrade docevent."
        )
    return manifest


def export(weights: Location, job: Job, ontology: Ontology, location: Location) -> None:
    """Make a model folder of what training saved. The manifest, written last, completes it."""
    _remove(location)
    storage.copy_folder(weights, f"{location}/{'detector' if job.detector else 'extractor'}")
    if job.detector and job.detector.is_svm and job.detector.embedder:
        _copy_embedder(job.detector.embedder, f"{location}/detector/embedder")
    if job.extractor and job.extractor.uses_retriever:
        _copy_embedder(job.extractor.retriever, f"{location}/extractor/retriever")
    storage.write_text(f"{location}/README.md", card(job, ontology))
    manifest = {
        "format_version": FORMAT_VERSION,
        "id": uuid.uuid4().hex,  # tells this model's predictions from another's
        "job": asdict(job),
        "ontology": {name: asdict(event_type) for name, event_type in ontology.items()},
    }
    storage.write_json(f"{location}/{MANIFEST}", manifest)


def copy_model(source: Location, location: Location) -> None:
    _remove(location)
    for name in storage.files(source).keys() - {MANIFEST}:
        storage.copy_file(f"{source}/{name}", f"{location}/{name}")
    storage.write_json(f"{location}/{MANIFEST}", read_manifest(source))


def _remove(location: Location) -> None:
    """The manifest goes first, so that no part of a model ever passes for the whole."""
    storage.remove_file(f"{location}/{MANIFEST}")
    storage.remove_folder(location)


def _copy_embedder(name: str, location: str) -> None:
    # safetensors writes files that only their owner can read; a copy follows the umask.
    with tempfile.TemporaryDirectory() as folder:
        embedder = Embedder(name, "cpu")
        try:
            embedder.save(Path(folder))
        except SafetensorError as error:
            raise UserError(f"Cannot write in {folder}: {error}.") from None
        storage.copy_folder(folder, location)
