"""A text file as one document, with the events of brat's `.ann` file beside it, if there is one."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from docevent import storage
from docevent.errors import UserError
from docevent.formats import content, sheets
from docevent.formats.finding import Finder
from docevent.formats.sources import Input
from docevent.formats.validation import Row
from docevent.records import Span

_ENDING = re.compile(r"\.(txt|ann)(\.gz)?$", re.IGNORECASE)


def read(file: Input) -> Iterator[Row]:
    location, stem = file.location, _ENDING.sub("", file.location)
    text = content.read_text(f"{stem}.txt" if content.suffix(location) == ".ann" else location)
    record: dict[str, Any] = {"id": _ENDING.sub("", file.name), "text": text}
    for annotations in filter(storage.exists, (f"{stem}.ann", f"{stem}.ann.gz")):
        record["events"] = _Annotations(annotations, text).events()
    if "events" not in record and sheets.has_tabbed_header(text):
        raise UserError(f"{location}, line 1: this looks like a table; give the format as 'table'.")
    yield location, record


class _Annotations:
    def __init__(self, location: str, text: str) -> None:
        self._finder = Finder(text)
        self._spans: dict[str, Span] = {}
        self._events: dict[str, tuple[str, list[tuple[str, str]]]] = {}  # a place, and its pairs
        self._equivalents: dict[str, list[str]] = defaultdict(list)
        self._meta: dict[str, dict[str, Any]] = defaultdict(dict)
        for number, line in enumerate(re.split(r"\r\n?|\n", content.read_text(location)), start=1):
            if line.strip():
                place = f"{location}, line {number}"
                try:
                    self._add(place, *line.lstrip().split("\t", 2))
                except IndexError, TypeError, ValueError:
                    raise UserError(f"{place}: this is not a line of brat's format.") from None

    def events(self) -> list[dict[str, Any]]:
        return [self._event(id_, *event) for id_, event in self._events.items()]

    def _add(self, place: str, id_: str, body: str, words: str = "") -> None:
        if id_ in self._spans or id_ in self._events:
            raise UserError(f"{place}: {id_} stands twice.")
        kind, *rest = body.split()
        match id_[0]:
            case "T":
                self._spans[id_] = self._span(place, " ".join(rest), words)
            case "E":
                pairs = (pair.rsplit(":", 1) for pair in body.split())
                self._events[id_] = place, [(label, target) for label, target in pairs]
            case "A" | "M":
                self._meta[rest[0]][kind] = rest[1] if rest[1:] else True
            case "#":
                self._meta[rest[0]][kind] = words
            case "*":
                for entity in rest:
                    self._equivalents[entity] += [other for other in rest if other != entity]
            case letter if letter not in "RN":  # relations and normalizations are left out
                raise ValueError(id_)

    def _span(self, place: str, offsets: str, words: str) -> Span:
        """One that is in several pieces runs from the first to the last."""
        pieces = [tuple(map(int, piece.split())) for piece in offsets.split(";")]
        text, start = self._finder.text, min(first for first, _ in pieces)
        if " ".join(text[first:stop] for first, stop in pieces).split() == words.split():
            end = max(stop for _, stop in pieces)
            return Span(text[start:end], start, end)
        if span := self._finder.near(words, start):
            return span
        raise UserError(f"{place}: {words!r} is not in the text.")

    def _event(self, id_: str, place: str, pairs: list[tuple[str, str]]) -> dict[str, Any]:
        def span(target: str) -> dict[str, Any]:
            """An event that is an argument stands for its trigger."""
            target = self._events[target][1][0][1] if target in self._events else target
            if target not in self._spans:
                raise UserError(f"{place}: there is no {target}.")
            return vars(self._spans[target])

        (type_, trigger), *links = pairs
        arguments = [
            {
                "role": role.rstrip("0123456789") or role,  # a second Theme is Theme2
                **span(target),
                "mentions": list(map(span, self._equivalents[target])),
            }
            for role, target in links
        ]
        meta = self._meta[id_]
        return {"type": type_, "trigger": span(trigger), "arguments": arguments, "meta": meta}
