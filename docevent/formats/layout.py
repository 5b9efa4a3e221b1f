"""What each column of a table is: one of docevent's fields, a role, or the user's own."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from docevent.errors import UserError
from docevent.formats import columns
from docevent.formats.cells import as_typed
from docevent.formats.finding import Finder
from docevent.formats.placing import is_empty, strings
from docevent.formats.validation import Row
from docevent.ontology import Ontology, all_roles

# A table that docevent wrote has this column, which says where each of a row's strings stands.
OFFSETS = "docevent_offsets"
OWN = ("score", "source_id", "error", OFFSETS)
ROLE, META, EVENT_META = "role.", "meta.", "event."  # prefixes that settle what a column is

_CELLS_SAMPLED = 200

type Cells = dict[str, Any]


@dataclass(frozen=True)
class Evidence:
    """By a column's key, its cells in this file and in the earlier ones of a folder."""

    filled: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)  # in their texts
    eventless: Counter[str] = field(default_factory=Counter)  # under "", all rows with no event

    def is_role(self, key: str) -> bool:
        """Mostly found in the texts and, unlike a country or a source, empty with no event."""
        in_texts = 0 < self.filled[key] <= 2 * self.found[key]
        return in_texts and 2 * self.eventless[key] <= self.eventless[""]


@dataclass(frozen=True)
class Labels:
    """Those of an ontology. Where they are known, nothing is guessed from the cells."""

    types: frozenset[str]
    roles: frozenset[str]

    @classmethod
    def of(cls, ontology: Ontology | None) -> Self | None:
        return cls(frozenset(ontology), frozenset(all_roles(ontology))) if ontology else None


@dataclass(frozen=True)
class Layout:
    fields: dict[str, str]  # the column of each of docevent's fields
    others: list[str]
    roles: dict[str, str] = field(default_factory=dict)  # by column

    @classmethod
    def of(cls, rows: Sequence[Row], labels: Labels | None) -> Self:
        names = list(dict.fromkeys(name for _, row in rows for name in row))
        fields = columns.recognize(names) | {name: name for name in OWN if OFFSETS in names}
        if rows and "text" not in fields:
            raise UserError(f"{rows[0][0]}: there is no field named text.")
        if labels and columns.key(column := fields.get("type", "event_type")) != "eventtype":
            # A feed may have a `type` or a `label` of its own, such as "opinion".
            values = {columns.key(each) for _, row in rows for each in strings(row.get(column))}
            if values.isdisjoint(map(columns.key, labels.types)):
                del fields["type"]
        if "type" not in fields:
            fields.pop("trigger", None)
        return cls(fields, [name for name in names if name not in fields.values()])

    def with_roles(
        self, documents: list[list[Row]], labels: Labels | None, evidence: Evidence
    ) -> Self:
        if "type" not in self.fields:
            return self
        rows = (row for document in documents for row in document)
        written = {role for row in rows for role in offsets_of(*row).get("roles", ())}
        known = {columns.key(role): role for role in sorted(labels.roles if labels else ())}
        certain = written if labels else written | self._likely_roles(documents, evidence)
        roles: dict[str, str] = {}
        for name in self.others:
            if name.startswith(ROLE) or name in certain or columns.key(name) in known:
                role = name.removeprefix(ROLE)
                role = role if role in written else known.get(columns.key(role), role)
                if role in roles.values():
                    raise UserError(f"{documents[0][0][0]}: two columns hold the role {role!r}.")
                roles[name] = role
        return replace(self, roles=roles, others=[n for n in self.others if n not in roles])

    @property
    def is_own(self) -> bool:
        return OFFSETS in self.fields

    def cell(self, row: Cells, field: str) -> str:
        return as_typed(row.get(self.fields[field])) if field in self.fields else ""

    def first(self, document: list[Row], field: str) -> str:
        cells = [self.cell(row, field) for _, row in document]
        return next(filter(str.strip, cells), cells[0])

    def meta_keys(self, document: list[Row]) -> tuple[dict[str, str], dict[str, str]]:
        """By column, for the document and for its events: those that differ from row to row."""

        def varies(name: str) -> bool:
            return len({as_typed(row.get(name)) for _, row in document} - {""}) > 1

        of_document, of_event = dict[str, str](), dict[str, str]()
        for name in self.others:
            if name.startswith(EVENT_META) and "type" in self.fields:
                of_event[name] = name.removeprefix(EVENT_META)
            else:
                (of_event if varies(name) else of_document)[name] = name.removeprefix(META)
        if varies(id_ := self.fields.get("id", "")):
            of_event[id_] = id_
        return of_document, of_event

    def _likely_roles(self, documents: list[list[Row]], evidence: Evidence) -> set[str]:
        names = [name for name in self.others if not name.startswith((ROLE, META, EVENT_META))]
        keys = {name: columns.key(name) or name for name in names}
        for document in documents:
            finder = Finder(self.first(document, "text"))
            for _, row in document:
                filled = {
                    key: row[name] for name, key in keys.items() if not is_empty(row.get(name))
                }
                if is_empty(row.get(self.fields["type"])):
                    evidence.eventless.update(["", *filled])
                for key, cell in filled.items():
                    if evidence.filled[key] < _CELLS_SAMPLED:
                        evidence.filled[key] += 1
                        evidence.found[key] += any(map(finder.all, strings(cell)))
        return {name for name, key in keys.items() if evidence.is_role(key)}


def offsets_of(place: str, row: Cells) -> Cells:
    try:
        offsets = json.loads(row.get(OFFSETS) or "{}")
        if all(isinstance(each, list) for each in offsets.get("roles", {}).values()):
            return offsets
    except AttributeError, TypeError, ValueError:
        pass
    raise UserError(f"{place}: {OFFSETS} is not as docevent wrote it; empty the cell.")
