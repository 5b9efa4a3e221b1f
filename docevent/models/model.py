"""A trained model, as `docevent.load` returns it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from typing import Protocol

from docevent.errors import UserError, last_line
from docevent.models.thresholds import Threshold
from docevent.ontology import Ontology
from docevent.records import Document, Event, faults

_DOCUMENTS_AT_ONCE = 256


class Stage(Protocol):
    def predict(self, documents: Sequence[Document]) -> list[Document]: ...


class Detection(Stage, Protocol):
    def with_threshold(self, threshold: Threshold) -> Detection: ...


@dataclass(frozen=True)
class Model:
    ontology: Ontology
    detector: Detection | None = None
    extractor: Stage | None = None

    def predict(self, documents: Iterable[Document | str]) -> list[Document]:
        """One document out for each one in. A string is the text of a document."""
        return list(
            self.stream([documents] if isinstance(documents, Document | str) else documents)
        )

    def stream(self, documents: Iterable[Document | str]) -> Iterator[Document]:
        """As `predict`, reading and yielding a few hundred documents at a time."""
        numbered = (
            Document(str(number), document) if isinstance(document, str) else document
            for number, document in enumerate(documents)
        )
        for batch in batched(numbered, _DOCUMENTS_AT_ONCE):
            errors = [next(faults(document), None) for document in batch]
            sound = [document for document, error in zip(batch, errors, strict=True) if not error]
            results = iter(self._isolating(sound))
            for document, error in zip(batch, errors, strict=True):
                yield replace(document, events=None, error=error) if error else next(results)

    def _isolating(self, documents: list[Document]) -> list[Document]:
        """A batch that fails is halved, until the document that is to blame stands alone."""
        try:
            return self._apply(documents)
        except Exception as error:
            # This one always works, so if it raises too, the fault is the model's or the machine's.
            self._apply([Document("", "Text.", events=tuple(map(Event, self.ontology))[:1])])
            if len(documents) == 1:
                reason = f"{type(error).__name__}: {last_line(error)}"
                return [replace(documents[0], events=None, error=reason)]
        half = len(documents) // 2
        return self._isolating(documents[:half]) + self._isolating(documents[half:])

    def _apply(self, documents: list[Document]) -> list[Document]:
        for stage in (self.detector, self.extractor):
            documents = stage.predict(documents) if stage and documents else documents
        return documents

    def with_threshold(self, threshold: Threshold) -> Model:
        """This model, reporting an event only from that score up: for all types, or by name."""
        if not self.detector:
            raise UserError("This model has no detector, so it has no threshold to set.")
        return replace(self, detector=self.detector.with_threshold(threshold))
