"""Records as Arrow tables and Parquet files, under one declared schema."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from docevent import storage
from docevent.errors import UserError
from docevent.formats import content
from docevent.formats.validation import Row, document_from
from docevent.records import Document
from docevent.storage import File, Location

_ROWS_IN_A_SHARD = 1000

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
    content.check_size(storage.file(location).size, location)
    with _opened(location) as file:
        return _rows(file.read(), str(location))


def head(location: Location, count: int) -> Iterator[Row]:
    with _opened(location) as file:
        return _rows(next(file.iter_batches(count), pa.table({})), str(location))


def bounds(file: File) -> list[int]:
    """In rows. A shard lies within one row group."""
    with _opened(file.location) as opened:
        ends = _group_bounds(opened)
    return [*(row for group in pairwise(ends) for row in range(*group, _ROWS_IN_A_SHARD)), ends[-1]]


def read_part(location: Location, start: int, stop: int) -> list[Document]:
    """The documents of the rows between two of `bounds`."""
    with _opened(location) as opened:
        if start == stop:
            return []
        group = bisect_right(_group_bounds(opened), start) - 1
        if _cursor(file := storage.file(location), group).row > start:
            _cursor.cache_clear()
        rows = [row for batch in _cursor(file, group).take(start, stop) for row in _rows(*batch)]
    return [document_from(record, place) for place, record in rows]


class _Cursor:
    """A row group can be read only from its start, and may hold a million rows."""

    def __init__(self, file: File, group: int) -> None:
        stream = storage.reading(file.location)
        opened = pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)
        self._batches = opened.iter_batches(_ROWS_IN_A_SHARD, [group], use_threads=False)
        self._location, self.row = file.location, _group_bounds(opened)[group]

    def take(self, start: int, stop: int) -> Iterator[tuple[pa.RecordBatch, str, int]]:
        while (first := self.row) < stop:
            batch = next(self._batches)
            self.row += len(batch)
            if first >= start:
                yield batch, self._location, first + 1


_cursor = lru_cache(maxsize=1)(_Cursor)  # so that a later shard goes on where the last one ended


def _group_bounds(file: pq.ParquetFile) -> list[int]:
    sizes = (file.metadata.row_group(group).num_rows for group in range(file.num_row_groups))
    return [0, *accumulate(sizes)]


def encode(documents: Iterable[Document]) -> bytes:
    pq.write_table(to_table(documents), buffer := pa.BufferOutputStream())
    return buffer.getvalue().to_pybytes()


def join(encoded: Iterable[bytes], location: Location) -> None:
    with storage.writing(location) as stream, pq.ParquetWriter(stream, SCHEMA) as writer:
        for part in encoded:
            writer.write_table(pq.ParquetFile(pa.BufferReader(part)).read().cast(SCHEMA))


@contextmanager
def _opened(location: Location) -> Iterator[pq.ParquetFile]:
    try:
        with storage.reading(location) as stream:
            zipped = content.is_gzipped(location)
            source = pa.BufferReader(content.read_bytes(location)) if zipped else stream
            yield pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False)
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
