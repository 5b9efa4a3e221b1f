"""A table in which a row is an event, and rows that share an id or a text are one document."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from docevent.errors import UserError
from docevent.formats import columns
from docevent.formats.finding import Finder
from docevent.formats.placing import is_empty, placed_event, strings
from docevent.formats.sheets import as_typed
from docevent.formats.validation import Row

# A table that docevent wrote has this column, which says where each of a row's strings stands.
OFFSETS = "docevent_offsets"
OWN = ("score", "source_id", "error", OFFSETS)
ROLE, META, EVENT_META = "role.", "meta.", "event."  # prefixes that settle what a column is

_CELLS_SAMPLED = 200

Cells = dict[str, Any]


def is_row(record: Any) -> bool:
    """Whether an object of JSON or Parquet is such a row. A feed's `type` is seldom an event's."""
    if not isinstance(record, dict) or "events" in map(columns.key, record):
        return False
    flat = [name for name, value in record.items() if not isinstance(value, dict)]
    found = columns.recognize(flat)
    others = columns.recognize(name for name in flat if columns.key(name) != "type")
    return "type" in found and ("type" in others or "trigger" in found)


def records(rows: Sequence[Row], roles: Collection[str] | None) -> Iterator[Row]:
    """With no `roles`, a role is a column of which at least half is found in the texts."""
    for place, row in rows:
        if not isinstance(row, dict):
            raise UserError(f"{place}: a row must be one JSON object.")
    names = list(dict.fromkeys(name for _, row in rows for name in row))
    fields = columns.recognize(names) | {name: name for name in OWN if OFFSETS in names}
    if rows and "text" not in fields:
        raise UserError(f"{rows[0][0]}: there is no field named text.")
    if "type" not in fields:
        fields.pop("trigger", None)
    documents = _documents(rows, fields)
    layout = _Layout.of(documents, fields, [n for n in names if n not in fields.values()], roles)
    return ((document[0][0], layout.record(document)) for document in documents)


def _cell(row: Cells, fields: dict[str, str], field: str) -> str:
    return as_typed(row.get(fields[field])) if field in fields else ""


def _first(document: list[Row], fields: dict[str, str], field: str) -> str:
    cells = [_cell(row, fields, field) for _, row in document]
    return next(filter(str.strip, cells), cells[0])


def _documents(rows: Sequence[Row], fields: dict[str, str]) -> list[list[Row]]:
    """With no events there is a row for each document, and docevent's own ids are all there."""
    joins_texts = "type" in fields and OFFSETS not in fields
    documents: list[list[Row]] = []
    by_id: dict[str, list[Row]] = {}
    by_text: dict[str, list[Row]] = {}
    texts: dict[str, tuple[str, str]] = {}  # of each id, and where it first stood
    for place, row in rows:
        id_, text = _cell(row, fields, "id").strip(), " ".join(_cell(row, fields, "text").split())
        if not (id_ or text or _cell(row, fields, "title").strip()):
            raise UserError(
                f"{place}: this row has neither a text nor an id. "
                "Repeat one of them on each of an article's rows."
            )
        if id_ and text and texts.setdefault(id_, (text, place))[0] != text:
            raise UserError(f"{place}: the id {id_!r} has another text in {texts[id_][1]}.")
        if not (document := by_id.get(id_) or by_text.get(text)):
            documents.append(document := [])
        document.append((place, row))
        if id_:
            by_id[id_] = document
        if text and joins_texts:
            by_text.setdefault(text, document)
    return documents


@dataclass(frozen=True)
class _Layout:
    fields: dict[str, str]  # the column of each of docevent's fields
    roles: dict[str, str]  # by column
    meta: dict[str, str]  # the key in a document's `meta`, by column
    event_meta: dict[str, str]

    @classmethod
    def of(
        cls,
        documents: list[list[Row]],
        fields: dict[str, str],
        others: list[str],
        known: Collection[str] | None,
    ) -> Self:
        roles = _role_columns(documents, fields, others, known) if "type" in fields else {}
        varying = {
            name
            for document in documents
            for name in (*others, fields.get("id"))
            if len(document) > 1 and len({as_typed(r.get(name)) for _, r in document} - {""}) > 1
        }
        meta, event_meta = dict[str, str](), dict[str, str]()
        for name in (*others, *varying & {fields.get("id")}):
            if name and name not in roles:
                of_event = "type" in fields and (name in varying or name.startswith(EVENT_META))
                prefix = META if name.startswith(META) else EVENT_META * of_event
                (event_meta if of_event else meta)[name] = name.removeprefix(prefix)
        return cls(fields, roles, meta, event_meta)

    def record(self, document: list[Row]) -> dict[str, Any]:
        first = {
            field: _first(document, self.fields, field) for field in ("id", "text", "title", *OWN)
        }
        meta: Cells = {}
        finder, taken, events = Finder(first["text"]), set[Any](), []
        for place, row in document:
            found = self._events(place, row, finder, taken)
            events += found
            meta = _picked(row, self.meta) | ({} if found else _picked(row, self.event_meta)) | meta
        annotated = "type" in self.fields
        if OFFSETS in self.fields:
            annotated = bool(events or first[OFFSETS])
        return {
            "id": first["id"].strip(),
            "text": first["text"],
            "events": events if annotated else None,
            "meta": meta,
            **{field: first[field] or None for field in ("title", "source_id", "error")},
        }

    def _events(self, place: str, row: Cells, finder: Finder, taken: set[Any]) -> list[Cells]:
        cell, offsets = row.get(self.fields.get("type", "")), _offsets(place, row)
        trigger = _cell(row, self.fields, "trigger")
        fillers = {role: row.get(column) for column, role in self.roles.items()}
        types = [offsets["type"]] if cell and cell == offsets.get("type") else strings(cell)
        types = [name for name in types if columns.key(name) != "noevent"]
        if not types and not all(map(is_empty, (trigger, *fillers.values()))):
            raise UserError(f"{place}: this row has a trigger or a role's filler, but no type.")
        extra = {
            "score": _cell(row, self.fields, "score") or None,
            "meta": _picked(row, self.event_meta),
        }
        return [
            placed_event(name, trigger, fillers, offsets, finder, taken, extra) for name in types
        ]


def _role_columns(
    documents: list[list[Row]],
    fields: dict[str, str],
    others: list[str],
    known: Collection[str] | None,
) -> dict[str, str]:
    rows = (row for document in documents for row in document)
    written = {role for row in rows for role in _offsets(*row).get("roles", ())}
    by_key = {columns.key(role): role for role in known or ()}
    undecided = [name for name in others if not name.startswith((ROLE, META, EVENT_META))]
    found = _mostly_found(documents, fields, undecided) if known is None else set()
    roles = {}
    for name in others:
        role = name.removeprefix(ROLE)
        if name.startswith(ROLE) or name in written | found or columns.key(name) in by_key:
            roles[name] = role if role in written else by_key.get(columns.key(role), role)
    return roles


def _mostly_found(documents: list[list[Row]], fields: dict[str, str], names: list[str]) -> set[str]:
    seen, found = Counter[str](), Counter[str]()
    for document in documents:
        finder = Finder(_first(document, fields, "text"))
        for _, row in document:
            for name in names:
                if seen[name] < _CELLS_SAMPLED and not is_empty(row.get(name)):
                    seen[name] += 1
                    found[name] += any(map(finder.all, strings(row[name])))
    return {name for name in seen if 2 * found[name] >= seen[name]}


def _offsets(place: str, row: Cells) -> Cells:
    try:
        offsets = json.loads(row.get(OFFSETS) or "{}")
        return {"roles": {}} | offsets if offsets else {}
    except (TypeError, ValueError):
        raise UserError(
            f"{place}: {OFFSETS} is not as docevent wrote it; empty the cell."
        ) from None


def _picked(row: Cells, keys: dict[str, str]) -> Cells:
    return {key: row[name] for name, key in keys.items() if row.get(name) not in (None, "")}
