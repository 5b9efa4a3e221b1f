"""An ontology in YAML: for each type a list of roles, or its `description` and `roles`."""

import math
from typing import Any

import yaml

from docevent import storage
from docevent.errors import UserError
from docevent.ontology import EventType, Ontology
from docevent.storage import Location

_ADVICE = """\
# Each event type and its roles. Descriptions are optional; the extractor reads them.
# A table's column is a role if a type here lists it, and otherwise travels in `meta`.
"""


def read(location: Location | None) -> Ontology:
    """With no location it is empty."""
    if not location:
        return {}
    types = storage.read_yaml(location)
    if not isinstance(types, dict) or not types:
        raise UserError(f"{location}: an ontology maps each event type to its roles.")
    return {
        _text(name, str(location)): _event_type(entry, f"{location}, type {name!r}")
        for name, entry in types.items()
    }


def _event_type(entry: Any, place: str) -> EventType:
    entry = entry if isinstance(entry, dict) else {"roles": entry}
    for key in entry.keys() - {"description", "roles"}:
        raise UserError(f"{place}: {key!r} is neither 'description' nor 'roles'.")
    roles = entry.get("roles") or {}
    if isinstance(roles, list):
        roles = {_text(role, place): "" for role in roles}
    if not isinstance(roles, dict):
        raise UserError(f"{place}: roles must be a list, or map each role to its description.")
    return EventType(
        {_text(role, place): _text(about or "", place) for role, about in roles.items()},
        _text(entry.get("description") or "", place),
    )


def _text(value: Any, place: str) -> str:
    if not isinstance(value, str):
        raise UserError(f"{place}: YAML reads {value!r} as something other than text; quote it.")
    return value


def write(ontology: Ontology, location: Location) -> None:
    entries = {
        name: {"description": t.description, "roles": t.roles} for name, t in ontology.items()
    }
    storage.write_text(
        location, _ADVICE + yaml.safe_dump(entries, sort_keys=False, allow_unicode=True)
    )


def quoted(text: str) -> str:
    """As one YAML value."""
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=math.inf).strip()
