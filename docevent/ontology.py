"""Event types and the roles that each one has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from docevent.errors import UserError, suggestion
from docevent.records import Document


@dataclass(frozen=True)
class EventType:
    """`roles` maps each role to its description, which may be empty."""

    roles: dict[str, str] = field(default_factory=dict)
    description: str = ""


type Ontology = dict[str, EventType]


@dataclass(frozen=True)
class Corpus:
    ontology: Ontology
    documents: Sequence[Document]


def infer_ontology(documents: Iterable[Document]) -> Ontology:
    """Every type in the documents with the roles that it is seen with, in alphabetical order."""
    roles: dict[str, set[str]] = {}
    for document in documents:
        for event in document.events or ():
            roles.setdefault(event.type, set()).update(a.role for a in event.arguments or ())
    return {name: EventType(dict.fromkeys(sorted(roles[name]), "")) for name in sorted(roles)}


def all_roles(ontology: Ontology) -> list[str]:
    return sorted({role for event_type in ontology.values() for role in event_type.roles})


def check_labels(documents: Iterable[Document], ontology: Ontology, source: str) -> None:
    """Refuse the first type or role that the ontology lacks."""
    for document in documents:
        for name, seen in infer_ontology([document]).items():
            place = f"{source}, document {document.id!r}: the ontology"
            if name not in ontology:
                raise UserError(f"{place} has no type {name!r}.{suggestion(name, ontology)}")
            roles = ontology[name].roles
            for role in seen.roles:
                if role not in roles:
                    hint = suggestion(role, roles)
                    raise UserError(f"{place} gives {name!r} no role {role!r}.{hint}")
