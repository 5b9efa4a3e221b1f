import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Document, Event, UserError
from tests.corpora import shared
from tests.formats.strategies import documents


@pytest.mark.parametrize("name", ["records.jsonl", "records.parquet", "records.json"])
@given(st.lists(documents(), max_size=3, unique_by=lambda document: document.id))
def test_any_documents_round_trip(tmp_path_factory, name, written):
    path = tmp_path_factory.getbasetemp() / name
    docevent.write(written, path)
    assert docevent.read(path) == written


def test_awkward_records_are_written_as_they_were_read(tmp_path):
    source = shared("cases/awkward.jsonl")
    docevent.write(docevent.read(source), tmp_path / "out.jsonl")
    written = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert written == [json.loads(line) for line in source.read_bytes().splitlines()]


def test_a_file_as_an_editor_saves_it_reads_like_a_clean_one(tmp_path):
    (tmp_path / "a.jsonl").write_bytes('\ufeff{"ID": 7, "Text": "é"}\r\n\r\n  \r\n'.encode())
    assert docevent.read(tmp_path / "a.jsonl") == [Document("7", "é")]


def test_other_fields_travel_in_meta(tmp_path):
    record = {
        "id": "a",
        "text": "t",
        "url": "u",
        "meta": {"n": 1},
        "events": [{"type": "T", "by": "x"}],
    }
    (tmp_path / "a.jsonl").write_text(json.dumps(record))
    event = Event("T", meta={"by": "x"})
    assert docevent.read(tmp_path / "a.jsonl") == [
        Document("a", "t", events=(event,), meta={"n": 1, "url": "u"})
    ]


def test_parquet_needs_only_id_and_text(tmp_path):
    pq.write_table(pa.table({"id": [1], "text": ["t"], "desk": ["world"]}), tmp_path / "a.parquet")
    assert docevent.read(tmp_path / "a.parquet") == [Document("1", "t", meta={"desk": "world"})]


def test_a_name_that_promises_another_format_is_not_written(tmp_path):
    with pytest.raises(UserError, match=r"name a \.jsonl"):
        docevent.write([], tmp_path / "out.xlsx")


def with_argument(**argument):
    event = {"type": "T", "arguments": [{"role": "r", "text": "ab", **argument}]}
    return json.dumps({"id": "b", "text": "abc", "events": [event]}).encode()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"id": "b", "text": ', "not one whole JSON object"),
        (b'{"id": "b", "text": "caf\xe9"}', "not UTF-8"),
        (b'{"id": "b", "text": "cut \\ud83d"}', "half of a character"),
        (b"[1]", "one JSON object"),
        (b'{"id": "b"}', "text: this field is required"),
        (b'{"id": "a", "text": ""}', "the id 'a' is taken by .* line 1"),
        (b'{"id": "b", "text": "", "events": "Flood"}', "events: this should be a list"),
        (b'{"id": "b", "text": "", "n": 1, "meta": {"n": 2}}', "both beside and inside meta"),
        (b'{"id": "b", "text": "", "events": [{"type": "T", "triger": {}}]}', "mean 'trigger'"),
        (b'{"doc_key": "b", "evt_triggers": []}', "looks like RAMS"),
        (with_argument(start=0, end=1), "from 0 to 1 is 'a', not 'ab'"),
        (with_argument(start=-3, end=2), "mark nothing"),
        (with_argument(start=0), "both start and end"),
        (with_argument(begin=0), "events.0.arguments.0.begin: there is no such field"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "a.jsonl").write_bytes(b'{"id": "a", "text": ""}\n' + line)
    with pytest.raises(UserError, match=f"a.jsonl, line 2: .*{message}"):
        docevent.read(tmp_path / "a.jsonl")
