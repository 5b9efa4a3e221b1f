"""The model folder: self-contained, movable and free of pickles."""

import tempfile
import uuid
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from docevent import storage
from docevent.errors import UserError
from docevent.models.embedding import Embedder
from docevent.models.loading import LOADERS
from docevent.models.model import Model
from docevent.ontology import EventType, Ontology
from docevent.settings import (
    METHODS,
    ClassifierSettings,
    Job,
    ResourceSettings,
    T5Settings,
    stage_settings,
)
from docevent.storage import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


def load(location: Location, given_events: bool = False) -> Model:
    """Load a model folder into this process. It needs no network and no Ray."""
    manifest = read_manifest(location)
    ontology = ontology_of(manifest)
    with storage.reading_folder(location) as folder:
        try:
            stages = {
                settings.section: LOADERS[settings.method](
                    folder / settings.section, ontology, settings
                )
                for settings in stages_of(manifest, given_events)
            }
        except SafetensorError as error:
            raise UserError(f"{location} has a damaged file; copy it again ({error}).") from None
    return Model(ontology, **stages)


def ontology_of(manifest: dict) -> Ontology:
    return {name: EventType(**fields) for name, fields in manifest["ontology"].items()}


def stages_of(manifest: dict, given_events: bool) -> list[Any]:
    """The settings of the stages to apply. Given events need no detector."""
    sections = ["extractor"] if given_events else list(METHODS)
    job = manifest["job"]
    if stages := [stage_settings(section, job[section]) for section in sections if job[section]]:
        return stages
    raise UserError("This model only detects events, so it cannot fill in given ones.")


def resources_for(stages: list[Any]) -> ResourceSettings:
    """An SVM on terms alone uses one core and no GPU."""
    light = all(isinstance(s, ClassifierSettings) and s.is_svm and not s.embedder for s in stages)
    return ResourceSettings().one_core() if light else ResourceSettings()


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
    storage.copy_folder(weights, location)
    detector, extractor = job.detector, job.extractor
    if isinstance(detector, ClassifierSettings) and detector.is_svm and detector.embedder:
        _copy_embedder(detector.embedder, f"{location}/detector/embedder")
    if isinstance(extractor, T5Settings) and extractor.uses_retriever:
        _copy_embedder(extractor.retriever, f"{location}/extractor/retriever")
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
        embedder = Embedder(name, "fp32", "cpu")
        try:
            embedder.save(Path(folder))
        except SafetensorError as error:
            raise UserError(f"Cannot write in {folder}: {error}.") from None
        storage.copy_folder(folder, location)
