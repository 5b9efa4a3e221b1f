"""Fills in the arguments of given events, by selecting spans for all their roles at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from docevent.models.filling import filled
from docevent.models.spans.network import Candidate
from docevent.models.spans.questions import role_questions
from docevent.models.spans.selector import Selector, disjoint
from docevent.models.windows import Window
from docevent.ontology import Ontology
from docevent.records import Argument, Document, Event


@dataclass(frozen=True)
class SpanExtractor:
    selector: Selector
    ontology: Ontology

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """Each document with its events' arguments replaced by predicted ones."""
        reader, shape = self.selector.reader, self.selector.shape
        events: dict[tuple[int, int], tuple[Window, Event]] = {}
        for number, document in enumerate(documents):
            if document.events:
                text = reader.read(document.text)
                for place, event in enumerate(document.events):
                    if event.type in self.ontology:
                        trigger = event.trigger if shape.context else None
                        events[number, place] = text, Event(event.type, trigger)
        asked = [
            list(role_questions(reader, text, event, self.ontology[event.type], shape.context))
            for text, event in events.values()
        ]
        answers = self.selector.ask([text for text, _ in events.values()], asked, shape.threshold)
        found = {
            key: list(self._arguments(text, event, candidates))
            for (key, (text, event)), candidates in zip(events.items(), answers, strict=True)
        }
        return filled(documents, found, self.ontology)

    def _arguments(
        self, text: Window, event: Event, candidates: list[Candidate]
    ) -> Iterator[Argument]:
        for role in self.ontology[event.type].roles:
            fillers = list(disjoint(each for each in candidates if each.label == role))
            if not event.trigger:
                fillers = _once_each(text, fillers)
            for score, _, place in sorted(fillers, key=lambda filler: filler.place):
                span = text.span_of(*place)
                yield Argument(role, span.text, span.start, span.end, score)


def _once_each(text: Window, fillers: list[Candidate]) -> list[Candidate]:
    """A whole document names a thing many times, at several lengths.

    Keep the best name of those that lie within one another, where it first stands.
    """
    kept: dict[tuple[str, ...], Candidate] = {}
    within_kept: set[tuple[str, ...]] = set()
    for filler in fillers:
        name = text.wording(*filler.place)
        parts = {name[first:stop] for stop in range(len(name) + 1) for first in range(stop)}
        if name not in within_kept and kept.keys().isdisjoint(parts):
            kept[name] = filler
            within_kept |= parts
    places = text.places_of(kept)
    return [filler._replace(place=places[name][0]) for name, filler in kept.items()]
