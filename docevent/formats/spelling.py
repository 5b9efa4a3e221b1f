"""Labels that differ only in case, spacing or a closing full stop are one label."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from unicodedata import normalize

from docevent.ontology import Ontology, all_roles
from docevent.records import Document, Event


class Spelling:
    """The ontology's, or else the most frequent one in the documents."""

    def __init__(self, documents: Iterable[Document], ontology: Ontology | None = None) -> None:
        types, roles = Counter[str](), Counter[str]()
        for event in (event for document in documents for event in document.events or ()):
            types[event.type] += 1
            roles.update(argument.role for argument in event.arguments or ())
        self.varies = any({*_preferred(each).values()} != each.keys() for each in (types, roles))
        self._types = _preferred(types) | {_key(name): name for name in ontology or ()}
        self._roles = _preferred(roles) | {_key(role): role for role in all_roles(ontology or {})}
        self._own = {
            (name, _key(r)): r for name, kind in (ontology or {}).items() for r in kind.roles
        }

    def __call__(self, document: Document) -> Document:
        events = document.events and tuple(map(self._event, document.events))
        return document if events == document.events else replace(document, events=events)

    def _event(self, event: Event) -> Event:
        name = self._types.get(_key(event.type), event.type)

        def spelt(role: str) -> str:
            return self._own.get((name, _key(role))) or self._roles.get(_key(role), role)

        arguments = event.arguments or ()
        if name == event.type and all(spelt(each.role) == each.role for each in arguments):
            return event
        respelt = tuple(replace(each, role=spelt(each.role)) for each in arguments)
        return replace(event, type=name, arguments=event.arguments and respelt)


def _preferred(counts: Counter[str]) -> dict[str, str]:
    """None with stray spaces; of equally frequent ones, `Flood` before `flood` and `FLOOD`."""

    def rank(label: str) -> tuple[bool, int, bool, int, str]:
        return label == " ".join(label.split()), counts[label], label.istitle(), -len(label), label

    return {_key(label): label for label in sorted(counts, key=rank)}


def _key(label: str) -> str:
    return "".join(normalize("NFKC", label).casefold().split()).rstrip(".")
