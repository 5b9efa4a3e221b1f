"""WikiEvents (Li et al. 2021): one document a line, with token offsets whose ends are exclusive.

Coreference for `SPLIT.jsonl` is read from `coref/SPLIT.jsonlines` beside it, where that exists.
"""

from collections.abc import Iterator
from typing import Any

from docevent import storage
from docevent.formats import jsonl
from docevent.formats.sources import Input
from docevent.formats.tokens import TokenizedText
from docevent.formats.validation import Row

type Clusters = dict[str, list[str]]  # from an entity mention's id to all the ids of its cluster


def read(file: Input) -> Iterator[Row]:
    folder, _, name = storage.absolute(file.location).rpartition("/")
    coreference = f"{folder}/coref/{name.removesuffix('.jsonl')}.jsonlines"
    clusters: dict[str, Clusters] = {}
    if storage.exists(coreference):
        rows = jsonl.read_as("WikiEvents coreference", coreference, _clusters)
        clusters = dict(pair for _, pair in rows)
    return jsonl.read_as(
        "WikiEvents", file.location, lambda line: _record(line, clusters.get(line["doc_id"], {}))
    )


def _clusters(line: dict[str, Any]) -> tuple[str, Clusters]:
    return line["doc_key"], {id_: cluster for cluster in line["clusters"] for id_ in cluster}


def _record(line: dict[str, Any], clusters: Clusters) -> dict[str, Any]:
    # The corpus's own `text` runs sentences together, and none of its offsets index it.
    tokens = TokenizedText(line["tokens"])
    spans = {m["id"]: tokens.span(m["start"], m["end"]) for m in line["entity_mentions"]}

    def argument(link: dict[str, Any]) -> dict[str, Any]:
        own = link["entity_id"]
        mentions = [spans[other] for other in clusters.get(own, ()) if other != own]
        return {"role": link["role"], **spans[own], "mentions": mentions}

    events = [
        {
            "type": event["event_type"],
            "trigger": tokens.span(event["trigger"]["start"], event["trigger"]["end"]),
            "arguments": [argument(link) for link in event["arguments"]],
        }
        for event in line["event_mentions"]
    ]
    return {"id": line["doc_id"], "text": tokens.text, "events": events}
