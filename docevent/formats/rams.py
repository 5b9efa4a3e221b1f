"""RAMS (Ebner et al. 2020): one event a line, with token offsets whose ends are inclusive."""

import re
from collections.abc import Iterator
from typing import Any

from docevent.formats import jsonl
from docevent.formats.sources import Input
from docevent.formats.tokens import TokenizedText
from docevent.formats.validation import Row, offset

_ROLE_PREFIX = re.compile(r"^evt\d+arg\d+")


def read(file: Input) -> Iterator[Row]:
    return jsonl.read_as("RAMS", file.location, _record)


def _record(line: dict[str, Any]) -> dict[str, Any]:
    # `ent_spans` stays unread: it lists only the gold arguments, so it would leak the answer.
    tokens = TokenizedText([token for sentence in line["sentences"] for token in sentence])
    events = [
        {
            "type": types[0][0],
            "trigger": tokens.span(first, offset(last) + 1),
            "arguments": [
                {"role": _ROLE_PREFIX.sub("", role), **tokens.span(start, offset(end) + 1)}
                for trigger, (start, end), role in line["gold_evt_links"]
                if trigger == [first, last]
            ],
        }
        for first, last, types in line["evt_triggers"]
    ]
    if sum(len(event["arguments"]) for event in events) < len(line["gold_evt_links"]):
        raise ValueError("a link in gold_evt_links names no trigger of evt_triggers")
    meta = {"source_url": line["source_url"]} if line.get("source_url") else {}
    return {"id": line["doc_key"], "text": tokens.text, "events": events, "meta": meta}
