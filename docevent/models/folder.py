"""The model folder: self-contained, movable and free of pickles."""

import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path

from safetensors import SafetensorError

from docevent import storage
from docevent.errors import UserError
from docevent.models.arguments.demonstrations import uses_retriever
from docevent.models.arguments.extractor import Extractor
from docevent.models.embedding import Embedder
from docevent.ontology import EventType, Ontology
from docevent.records import Document, faults
from docevent.settings import ExtractorSettings, Job
from docevent.storage import Location

FORMAT_VERSION = 1
MANIFEST = "manifest.json"

_DOCUMENTS_AT_ONCE = 256


@dataclass(frozen=True)
class Model:
    ontology: Ontology
    extractor: Extractor

    def predict(self, documents: Iterable[Document | str]) -> list[Document]:
        """One document out for each one in. A string is the text of a document."""
        return list(
            self.stream([documents] if isinstance(documents, Document | str) else documents)
        )

    def stream(self, documents: Iterable[Document | str]) -> Iterator[Document]:
        """As `predict`, reading and yielding a few hundred documents at a time."""
        remaining = (
            Document(str(number), document) if isinstance(document, str) else document
            for number, document in enumerate(documents)
        )
        while batch := list(islice(remaining, _DOCUMENTS_AT_ONCE)):
            errors = [next(faults(document), None) for document in batch]
            sound = [document for document, error in zip(batch, errors, strict=True) if not error]
            results = iter(self.extractor.predict(sound))
            for document, error in zip(batch, errors, strict=True):
                yield replace(document, events=None, error=error) if error else next(results)


def load(location: Location) -> Model:
    """Load a model folder into this process. It needs no network and no Ray."""
    manifest = read_manifest(location)
    ontology = {name: EventType(**fields) for name, fields in manifest["ontology"].items()}
    settings = ExtractorSettings(**manifest["job"]["extractor"])
    with storage.reading_folder(location) as folder:
        try:
            return Model(ontology, Extractor.load(folder / "extractor", ontology, settings))
        except SafetensorError as error:
            raise UserError(f"{location} has a damaged file; copy it again ({error}).") from None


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
    """Make a model folder of an `Extractor`'s files. The manifest, written last, completes it."""
    storage.remove_folder(location)
    storage.copy_folder(weights, f"{location}/extractor")
    if uses_retriever(job.extractor):
        # safetensors writes files that only their owner can read; a copy follows the umask.
        with tempfile.TemporaryDirectory() as folder:
            Embedder(job.extractor.retriever, "cpu").save(Path(folder))
            storage.copy_folder(folder, f"{location}/extractor/retriever")
    storage.write_text(f"{location}/README.md", _card(job, ontology))
    manifest = {
        "format_version": FORMAT_VERSION,
        "job": asdict(job),
        "ontology": {name: asdict(event_type) for name, event_type in ontology.items()},
    }
    storage.write_json(f"{location}/{MANIFEST}", manifest)


def _card(job: Job, ontology: Ontology) -> str:
    settings = job.extractor
    card = (
        "# A docevent argument extractor\n\n"
        f"`{Path(settings.model).name}` with `demonstrations: {settings.demonstrations}`. It fills "
        f"in the arguments of events of {len(ontology)} types, which `{MANIFEST}` lists.\n\n"
        "    docevent predict THIS_FOLDER events.jsonl filled.jsonl\n"
    )
    if settings.demonstrations not in ("none", "random-words"):
        card += (
            "\n**This folder holds training text**: the demonstrations in "
            "`extractor/index.safetensors` can be read back. Share it only where you may share "
            "the data.\n"
        )
    return card
