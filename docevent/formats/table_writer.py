"""Records as a CSV for Excel: a row for each event, and no cell that can become a formula."""

import codecs
import csv
import json
import math
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

from docevent import storage
from docevent.formats import cells, columns
from docevent.formats.layout import EVENT_META, META, OFFSETS, OWN, ROLE
from docevent.formats.placing import JOINER
from docevent.storage import Location

_FIRST = ("id", "title", "event_type", "trigger", "score")
_LAST = ("text", OFFSETS)


def write(records: Iterable[dict[str, Any]], location: Location) -> None:
    # The columns are known only after the last row, so the rows wait in a file.
    with tempfile.TemporaryFile("w+") as waiting, storage.writing(location) as stream:
        parts = dict.fromkeys((*_FIRST, *_LAST), 1)
        for row in (row for record in records for row in _rows(record)):
            waiting.write(json.dumps(row) + "\n")
            for name, cell in row.items():
                parts[name] = max(parts.get(name, 1), math.ceil(len(cell) / cells.LONGEST))
        order = sorted(parts, key=_rank)
        layout = [(name, part) for name in order for part in range(parts[name])]

        # Without a byte-order mark, Excel does not take the file for UTF-8.
        writer = csv.writer(codecs.getwriter("utf-8-sig")(stream), quoting=csv.QUOTE_ALL)
        writer.writerow(cells.guarded(f"{n} (part {p + 1})" if p else n) for n, p in layout)
        waiting.seek(0)
        for row in map(json.loads, waiting):
            writer.writerow(
                cells.guarded(row.get(name, "")[part * cells.LONGEST : (part + 1) * cells.LONGEST])
                for name, part in layout
            )


def _rank(name: str) -> tuple[int, bool, str]:
    """What the model found comes first, then the user's own fields, and the long text last."""
    if name in _FIRST:
        return _FIRST.index(name) - len(_FIRST), False, ""
    if name in _LAST:
        return _LAST.index(name) + 1, False, ""
    return 0, name in OWN or name.startswith((META, EVENT_META)), name


def _rows(record: dict[str, Any]) -> Iterator[dict[str, str]]:
    fields = ("id", "title", "text", "source_id", "error")
    document = {name: record[name] for name in fields if name in record} | _meta(record, META)
    if not record.get("events"):
        yield document | {OFFSETS: "{}" * ("events" in record)}
    for event in record.get("events", ()):
        yield document | _event(event)


def _event(event: dict[str, Any]) -> dict[str, str]:
    row = {"event_type": event["type"], "score": str(event.get("score", ""))}
    offsets: dict[str, Any] = {"type": event["type"]}
    if trigger := event.get("trigger"):
        row["trigger"], offsets["trigger"] = trigger["text"], [_place(trigger)]
    if "arguments" not in event:
        offsets["annotated"] = False
    by_role: dict[str, list[dict[str, Any]]] = {}
    for argument in event.get("arguments", ()):
        by_role.setdefault(argument["role"], []).append(argument)
    for role, arguments in by_role.items():
        row[_column(role)] = JOINER.join(argument["text"] for argument in arguments)
        offsets.setdefault("roles", {})[role] = list(map(_place, arguments))
    return row | _meta(event, EVENT_META) | {OFFSETS: json.dumps(offsets)}


def _column(role: str) -> str:
    is_taken = columns.recognize([role]) or role in OWN or role.startswith((ROLE, META, EVENT_META))
    return ROLE + role if is_taken else role


def _place(span: dict[str, Any]) -> list[int] | str:
    return span["text"] if span["start"] is None else [span["start"], span["end"]]


def _meta(record: dict[str, Any], prefix: str) -> dict[str, str]:
    return {
        prefix + key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in record.get("meta", {}).items()
        if value is not None
    }
