"""A table in which a row is an event, and rows that share an id or a text are one document."""

from collections.abc import Iterator, Sequence
from typing import Any

from docevent.errors import UserError
from docevent.formats import columns, sheets
from docevent.formats.cells import as_typed
from docevent.formats.layout import OFFSETS, OWN, Cells, Layout, offsets_of
from docevent.formats.placing import Placer, is_empty, strings
from docevent.formats.sources import Input
from docevent.formats.validation import Row


def read(file: Input) -> Iterator[Row]:
    return records(list(sheets.read(file.location)), file)


def are_rows(objects: Sequence[Any]) -> bool:
    """Whether objects of JSON or Parquet are such rows."""
    found = [each for each in objects if isinstance(each, dict)]
    names = {columns.key(name) for each in found for name in each}
    return "events" not in names and any(map(_has_type, found))


def _has_type(row: Cells) -> bool:
    """A feed's `type` is seldom an event's."""
    found = columns.recognize(name for name, cell in row.items() if not isinstance(cell, dict))
    return "type" in found and (columns.key(found["type"]) != "type" or "trigger" in found)


def records(rows: Sequence[Row], file: Input) -> Iterator[Row]:
    """A faulty row is yielded as its fault, so that `check` can go on."""
    for place, row in rows:
        if not isinstance(row, dict):
            yield (
                place,
                row if isinstance(row, UserError) else UserError(f"{place}: this is no row."),
            )
    rows = [(place, row) for place, row in rows if isinstance(row, dict)]
    layout = Layout.of(rows, file.labels)
    documents, faults = _documents(rows, layout)
    yield from faults
    layout = layout.with_roles(documents, file.labels, file.evidence)
    for document in documents:
        try:
            yield document[0][0], _record(document, layout)
        except UserError as fault:
            yield document[0][0], fault


def _documents(rows: Sequence[Row], layout: Layout) -> tuple[list[list[Row]], list[Row]]:
    """With no events there is a row for each document, and docevent's own ids are all there."""
    joins_texts = "type" in layout.fields and not layout.is_own
    documents: list[list[Row]] = []
    faults: list[Row] = []
    by_id: dict[str, list[Row]] = {}
    by_text: dict[str, list[Row]] = {}
    texts: dict[str, tuple[str, str]] = {}  # of each id, and where it first stood
    for place, row in rows:
        id_, text = layout.cell(row, "id").strip(), " ".join(layout.cell(row, "text").split())
        if id_ and text and texts.setdefault(id_, (text, place))[0] != text:
            fault = UserError(f"{place}: the id {id_!r} has another text in {texts[id_][1]}.")
            faults.append((place, fault))
            continue
        if not (document := by_id.get(id_) or by_text.get(text)):
            documents.append(document := [])
        document.append((place, row))
        if id_:
            by_id[id_] = document
        if text and joins_texts:
            by_text.setdefault(text, document)
    return documents, faults


def _record(document: list[Row], layout: Layout) -> Cells:
    first = {field: layout.first(document, field) for field in ("id", "text", "title", *OWN)}
    of_document, of_event = layout.meta_keys(document)
    placer, events, meta = Placer(first["text"]), [], dict[str, Any]()
    for place, row in document:
        found = _events(place, row, layout, placer)
        events += [event | {"meta": _picked(row, of_event) | event["meta"]} for event in found]
        meta = _picked(row, of_document if found else of_document | of_event) | meta
    if events and not (first["text"].strip() or layout.is_own):
        raise UserError(
            f"{document[0][0]}: this row has an event but no text. "
            "Repeat the text, or the article's id, on each of an article's rows."
        )
    if "type" in layout.fields and not any(map(str.strip, first.values())):
        raise UserError(f"{document[0][0]}: this row has no text. If it is a note, delete it.")
    is_annotated = (events or first[OFFSETS]) if layout.is_own else "type" in layout.fields
    return {
        "id": first["id"].strip(),
        "text": first["text"],
        "events": events if is_annotated else None,
        "meta": meta,
        **{field: first[field] or None for field in ("title", "source_id", "error")},
    }


def _events(place: str, row: Cells, layout: Layout, placer: Placer) -> list[Cells]:
    cell, offsets = row.get(layout.fields.get("type", "")), offsets_of(place, row)
    for column in filter(None, map(layout.fields.get, ("type", "trigger"))):
        if any(mark in as_typed(row.get(column)) for mark in ("{'", '{"', "[[")) and not offsets:
            raise UserError(
                f"{place}: {column} holds spans, not a plain string. Give records or, from "
                "Label Studio, its full JSON export."
            )
    types = [offsets["type"]] if cell and cell == offsets.get("type") else strings(cell)
    types = [name for name in types if columns.key(name) != "noevent"]
    for column in () if types else (layout.fields.get("trigger", ""), *layout.roles):
        if not is_empty(row.get(column)):
            raise UserError(
                f"{place}: this row has a {column} but no type. If that column is not about "
                f"events, name it meta.{column}."
            )
    trigger, score = layout.cell(row, "trigger"), layout.cell(row, "score").replace(",", ".")
    fillers = {role: row.get(column) for column, role in layout.roles.items()}
    return [
        placer.event(name, trigger, fillers, offsets) | {"score": score or None} for name in types
    ]


def _picked(row: Cells, keys: dict[str, str]) -> Cells:
    return {key: row[name] for name, key in keys.items() if row.get(name) not in (None, "")}
