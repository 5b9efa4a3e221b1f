"""DocEE (Tong et al. 2022): each of its releases, and the CSV that Vidaković et al. made of it."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats.validation import Row
from docevent.storage import Location

_LONGEST_CELL = 2**31 - 1


def read(location: Location) -> Iterator[Row]:
    """DocEE has no ids. One made of the content is the same in every file and release."""
    is_table = str(location).lower().endswith((".csv", ".tsv"))
    copies: Counter[str] = Counter()
    for place, record in _table(location) if is_table else _release(location):
        digest = sha256(ascii((record["title"], record["text"])).encode()).hexdigest()[:12]
        copies[digest] += 1
        suffix = f"-{copies[digest]}" if copies[digest] > 1 else ""
        yield place, {"id": f"docee-{digest}{suffix}", **record}


def _release(location: Location) -> Iterator[Row]:
    shape = "[title, text, event_type, arguments]"
    if not isinstance(items := storage.read_json(location), list):
        raise UserError(f"{location} is not DocEE, which is one list of {shape}.")
    for number, item in enumerate(items, start=1):
        place = f"{location}, item {number}"
        match item:
            case [str() | None as title, str(text), str(event_type), listed]:
                event = {"type": event_type, "arguments": _arguments(listed, text, place)}
                yield place, {"title": title or None, "text": text, "events": [event]}
            case _:
                raise UserError(f"{place}: this is not DocEE's {shape}.")


def _arguments(listed: Any, text: str, place: str) -> list[dict[str, Any]] | None:
    if listed is None:
        return None
    arguments = []
    try:
        for argument in json.loads(listed) if isinstance(listed, str) else listed:
            mentions = [m for m in argument.get("mention", [argument]) if m["text"].strip()]
            spans = [span for mention in mentions if (span := _locate(mention, text))]
            if mentions:
                first = spans[0] if spans else {"text": mentions[0]["text"]}
                arguments.append({"role": argument["type"], **first, "mentions": spans[1:]})
    except KeyError as error:
        raise UserError(f"{place}: an argument lacks {error}.") from None
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise UserError(
            f"{place}: an argument needs words in `text` and a whole number in `start`."
        ) from None
    return arguments


def _locate(mention: dict[str, Any], text: str) -> dict[str, Any] | None:
    """The match nearest to `start`: releases disagree on `end`, and some offsets are wrong."""
    words, start = r"\s+".join(map(re.escape, mention["text"].split())), int(mention["start"])
    match = re.compile(words).match(text, start) or min(
        re.finditer(rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])", text),
        key=lambda each: abs(each.start() - start),
        default=None,
    )
    return match and {"text": match[0], "start": match.start(), "end": match.end()}


def _table(location: Location) -> Iterator[Row]:
    csv.field_size_limit(_LONGEST_CELL)
    header, rows = _below_header(storage.read_text(location), location)
    names = [_name(cell) for cell in header]
    for place, row in rows:
        if len(row) != len(header):
            raise UserError(f"{place}: this row has {len(row)} cells for {len(header)} columns.")
        cells = dict(zip(names, row, strict=True))
        event_type = cells.get("event_type", "").strip()
        record = {
            "title": cells.get("title") or None,
            "text": cells["text"],
            "events": [{"type": event_type}] if event_type else None,
            "meta": {
                column: cell
                for column, name, cell in zip(header, names, row, strict=True)
                if cell and name not in ("id", "title", "text", "event_type")
            },
        }
        yield place, record | ({"id": cells["id"]} if cells.get("id") else {})


def _below_header(content: str, location: Location) -> tuple[list[str], Iterator[Row]]:
    """The header is the first line with a column `text`, and it shows the separator."""
    lines = io.StringIO(content, newline="")
    for number, line in enumerate(lines, start=1):
        for separator in ",;\t|":
            header = next(csv.reader([line], delimiter=separator), [])
            if "text" in map(_name, header):
                names = Counter(filter(None, map(_name, header)))
                for name in [name for name, count in names.items() if count > 1]:
                    raise UserError(f"{location}, line {number}: two columns are named {name!r}.")
                reader = csv.reader(lines, delimiter=separator, strict=True)
                return header, _rows(reader, location, number)
    raise UserError(f"{location} has no header with a column named text.")


def _rows(reader: Any, location: Location, header_line: int) -> Iterator[Row]:
    place = f"{location}, line {header_line + 1}"
    try:
        for row in reader:
            if any(map(str.strip, row)):
                yield place, row
            place = f"{location}, line {header_line + reader.line_num + 1}"
    except csv.Error as error:
        raise UserError(f"{place}: this row's quotes do not pair up ({error}).") from None


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())
