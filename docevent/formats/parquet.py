"""Records as Arrow tables and Parquet files, under one declared schema."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from docevent import storage
from docevent.errors import UserError
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import File, Location

_SPAN = {"text": pa.string(), "start": pa.int64(), "end": pa.int64()}
_ARGUMENT = {
    "role": pa.string(),
    **_SPAN,
    "score": pa.float64(),
    "mentions": pa.list_(pa.struct(_SPAN)),
}
_EVENT = {
    "type": pa.string(),
    "trigger": pa.struct(_SPAN),
    "arguments": pa.list_(pa.struct(_ARGUMENT)),
    "score": pa.float64(),
    "meta": pa.string(),
}
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "text": pa.string(),
        "title": pa.string(),
        "events": pa.list_(pa.struct(_EVENT)),
        "meta": pa.string(),
        "source_id": pa.string(),
        "error": pa.string(),
    }
)


def to_table(documents: Iterable[Document]) -> pa.Table:
    rows = [asdict(document, dict_factory=_with_meta_as_json) for document in documents]
    return pa.Table.from_pylist(rows, schema=SCHEMA)


def from_table(table: pa.Table) -> list[Document]:
    return [document_from(record, place) for place, record in _rows(table, "table")]


def read(location: Location) -> Iterator[Row]:
    with _opened(location) as file:
        return _rows(file.read(), str(location))


def bounds(file: File) -> list[int]:
    with _opened(file.location) as opened:
        return list(range(opened.num_row_groups + 1))


def read_part(location: Location, start: int, stop: int) -> list[Document]:
    """The documents of these row groups."""
    with _opened(location) as file:
        first = 1 + sum(file.metadata.row_group(group).num_rows for group in range(start))
        rows = _rows(file.read_row_groups(range(start, stop)), str(location), first)
    return [document_from(record, place) for place, record in rows]


def encode(documents: Iterable[Document]) -> bytes:
    pq.write_table(to_table(documents), buffer := pa.BufferOutputStream())
    return buffer.getvalue().to_pybytes()


def join(encoded: Iterable[bytes], location: Location) -> None:
    with storage.writing(location) as stream, pq.ParquetWriter(stream, SCHEMA) as writer:
        for content in encoded:
            writer.write_table(pq.ParquetFile(pa.BufferReader(content)).read().cast(SCHEMA))


@contextmanager
def _opened(location: Location) -> Iterator[pq.ParquetFile]:
    try:
        with storage.reading(location) as stream:
            yield pq.ParquetFile(stream)
    except pa.ArrowInvalid:
        raise UserError(f"{location} is not a whole Parquet file.") from None


def _with_meta_as_json(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    return {
        name: json.dumps(value, ensure_ascii=False, default=str) if name == "meta" else value
        for name, value in fields
    }


def _rows(table: pa.Table, source: str, first: int = 1) -> Iterator[Row]:
    for number, row in enumerate(table.to_pylist(), start=first):
        place = f"{source}, row {number}"
        try:
            yield place, _decoded(row)
        except json.JSONDecodeError:
            raise UserError(f"{place}: meta must be a JSON object.") from None


def _decoded(value: Any) -> Any:
    """A document, an event or a list of them, with `meta` parsed."""
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    if not isinstance(value, dict):
        return value
    record = dict(value)
    if isinstance(record.get("meta"), str):
        record["meta"] = json.loads(record["meta"])
    if "events" in record:
        record["events"] = _decoded(record["events"])
    return record
