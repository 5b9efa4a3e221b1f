"""Finds a document's events by their triggers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from docevent.models.spans.questions import trigger_questions
from docevent.models.spans.selector import Selector, disjoint
from docevent.models.thresholds import Threshold, by_type
from docevent.ontology import Ontology
from docevent.records import Document, Event


@dataclass(frozen=True)
class TriggerDetector:
    selector: Selector
    ontology: Ontology
    thresholds: Mapping[str, float] = field(default_factory=dict)  # in place of the selector's

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with predicted events in place of its own, in the order of the text."""
        reader, types = self.selector.reader, list(self.ontology)
        least = {name: self.thresholds.get(name, self.selector.shape.threshold) for name in types}
        texts = [reader.read(document.text) for document in documents]
        asked = [list(trigger_questions(reader, text, types)) for text in texts]
        found = self.selector.ask(texts, asked, min(least.values()))
        results = []
        for document, text, candidates in zip(documents, texts, found, strict=True):
            # Overlaps are settled first, so that raising a type's threshold never renames an event.
            kept = [c for c in disjoint(candidates) if c.score >= least[c.label]]
            events = tuple(
                Event(name, text.span_of(*place), score=score)
                for score, name, place in sorted(kept, key=lambda candidate: candidate.place)
            )
            results.append(replace(document, events=events, error=None))
        return results

    def with_threshold(self, threshold: Threshold) -> Self:
        return replace(self, thresholds={**self.thresholds, **by_type(threshold, self.ontology)})
