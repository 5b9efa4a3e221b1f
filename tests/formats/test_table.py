import csv
import gzip
import io
import json
import re
from dataclasses import replace

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Argument, Document, Event, Span, UserError, formats
from docevent.formats import content
from tests.corpora import shared
from tests.formats.strategies import documents
from tests.making import span

RAIN = "Genoa was dry. On Monday a river flooded Genoa’s port, and São Tomé; 12 died."
CALM = "The library opens at nine."
HEADER = ["id", "text", "event_type", "trigger", "place", "dead", "url", "coder"]
ROWS = [
    ["a", RAIN, "Flood", "flooded", "genoa; São Tomé", "", "example.org/a", "AB"],
    ["a", RAIN, "Death", "died", "the harbour", "12", "example.org/a", "CD"],
    ["b", CALM, "", "", "", "", "example.org/b", ""],
]
CLEAN = [
    Document(
        "a",
        RAIN,
        events=(
            Event(
                "Flood",
                span(RAIN, "flooded"),
                (Argument("place", "Genoa", 41, 46), Argument("place", "São Tomé", 59, 67)),
                meta={"coder": "AB"},
            ),
            Event(
                "Death",
                span(RAIN, "died"),
                (Argument("dead", "12", 69, 71), Argument("place", "the harbour")),
                meta={"coder": "CD"},
            ),
        ),
        meta={"url": "example.org/a"},
    ),
    Document("b", CALM, events=(), meta={"url": "example.org/b"}),
]


def separated(rows=(HEADER, *ROWS), **options):
    csv.writer(stream := io.StringIO(), **options).writerows(rows)
    return stream.getvalue()


def workbook(*sheets, merged=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    for cells in merged:
        sheet.merge_cells(cells)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parquet(objects):
    pq.write_table(pa.Table.from_pylist(objects), stream := io.BytesIO())
    return stream.getvalue()


def read(folder, name, saved, **options):
    (folder / name).write_bytes(saved.encode() if isinstance(saved, str) else saved)
    return docevent.read(folder / name, **options)


def rows_of(folder, *rows, **options):
    return read(folder, "a.csv", separated(rows), **options)


OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "clean.csv": separated(),
    "semicolons.csv": separated(delimiter=";"),
    "tabs.tsv": separated(delimiter="\t"),
    "frame.csv": separated().replace(",12,", ",12.0,"),
    "mark.csv": separated().encode("utf-8-sig"),
    "windows.CSV": separated().encode("cp1252"),
    "unicode.tsv": separated(delimiter="\t").encode("utf-16"),
    "untidy.csv": separated(
        [["Story", "of March"], [], HEADER, [""] * 8, ROWS[0], HEADER, [], *ROWS[1:]]
    ),
    "names.csv": separated([["Article ID", "Body", " Event\nType", "TRIGGER", *HEADER[4:]], *ROWS]),
    "sparse.csv": separated(
        [HEADER, ROWS[0], ["a", "", *ROWS[1][2:]], ["b", CALM, "N/A", "-", *ROWS[2][4:]]]
    ),
    "book.xlsx": workbook([["Codebook"]], [["Our events"], [], HEADER, *ROWS]),
    "merged.xlsx": workbook([HEADER, *ROWS], merged=["A2:A3", "B2:B3"]),
    "list.json": json.dumps(OBJECTS, indent=2),
    "wrapped.json": json.dumps({"status": "ok", "rows": OBJECTS}),
    "lines.json": "\n".join(map(json.dumps, OBJECTS)),
    "lines.jsonl": "\n".join(map(json.dumps, OBJECTS)),
    "frame.parquet": parquet(OBJECTS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name):
    saved = SAVED[name].encode() if isinstance(SAVED[name], str) else SAVED[name]
    assert read(tmp_path, name, saved) == CLEAN
    assert read(tmp_path, f"{name}.gz", gzip.compress(saved)) == CLEAN
    assert list(formats.Stream(tmp_path / name, "records")) == CLEAN


def test_rows_with_one_text_are_one_document_whose_id_is_the_same_in_any_file(tmp_path):
    (one,) = rows_of(
        tmp_path, ["text", "type"], [RAIN, "Flood"], [f"{RAIN} ", "flood "], [RAIN, "Ｆlood."]
    )
    assert [event.type for event in one.events] == ["Flood"] * 3
    assert one.events[0].arguments is None
    bare = rows_of(tmp_path, ["text"], [RAIN], [RAIN])
    assert [(d.id, d.events) for d in bare] == [(one.id, None), (f"{one.id}-2", None)]


def test_an_id_that_is_each_events_own_is_kept(tmp_path):
    (one,) = rows_of(tmp_path, ["id", "text", "type"], ["1", RAIN, "Flood"], ["2", RAIN, "Death"])
    assert [event.meta for event in one.events] == [{"id": "1"}, {"id": "2"}]


def test_a_repeated_trigger_goes_by_its_fillers_and_then_by_turns(tmp_path):
    text = "Pirates hit a tanker, a drone hit a mast, and hail hit Oman."
    rows = [[text, "Attack", "hit", filler] for filler in ("a mast", "", "man")]
    (one,) = rows_of(tmp_path, ["text", "type", "trigger", "target"], *rows)
    assert [event.trigger.start for event in one.events] == [30, 8, 51]
    assert one.events[2].arguments == (Argument("target", "man"),)


def test_an_ontology_says_which_columns_are_roles(tmp_path):
    (tmp_path / "o.yaml").write_text("Flood: [Coder]")
    flood = read(tmp_path, "a.csv", separated(), ontology=tmp_path / "o.yaml")[0].events[0]
    assert (flood.arguments, flood.meta) == (
        (Argument("Coder", "AB"),),
        {"place": "genoa; São Tomé"},
    )


def test_a_column_that_is_filled_with_no_event_too_is_no_role(tmp_path):
    rows = [RAIN, "Flood", "Genoa"], ["Genoa was calm.", "", "Genoa"]
    assert [d.meta for d in rows_of(tmp_path, ["text", "type", "city"], *rows)] == [
        {"city": "Genoa"}
    ] * 2


def test_the_files_of_a_folder_agree_on_which_columns_are_roles(tmp_path):
    header = ["text", "type", "place", "desk"]
    (tmp_path / "1.csv").write_text(separated([header, *[[RAIN, "Flood", "Genoa", "World"]] * 2]))
    (tmp_path / "2.csv").write_text(separated([header, [CALM, "Opening", "Oslo", "Library"]]))
    second = docevent.read(tmp_path)[1]
    assert second.events[0].arguments == (Argument("place", "Oslo"),)
    assert second.meta == {"desk": "Library"}


def test_a_small_first_file_does_not_take_a_role_from_the_others(tmp_path):
    header = ["text", "type", "place"]
    (tmp_path / "1.csv").write_text(separated([header, [CALM, "Opening", "Oslo"]]))
    (tmp_path / "2.csv").write_text(separated([header, *[[RAIN, "Flood", "Genoa"]] * 2]))
    assert docevent.read(tmp_path)[1].events[0].arguments[0].text == "Genoa"


def test_a_text_that_starts_like_a_header_is_text(tmp_path):
    text = "Article\t12\nThe river rose."
    assert [each.text for each in read(tmp_path, "a.txt", text)] == [text]


def test_a_tabbed_cell_may_hold_line_breaks_and_a_txt_be_named_a_table(tmp_path):
    text = 'Rain fell.\n"Run," she said.'
    saved = separated([["id", "text"], ["a", text]], delimiter="\t").encode("utf-16")
    assert read(tmp_path, "a.txt", saved, format="table") == [Document("a", text)]


@pytest.mark.parametrize("column", ["event_type", "label"])
def test_a_first_row_with_no_type_does_not_hide_the_others(tmp_path, column):
    found = read(tmp_path, "a.jsonl", f'{{"text": "a"}}\n{{"text": "b", "{column}": "Flood"}}')
    assert [document.events for document in found] == [(), (Event("Flood"),)]
    assert list(formats.Stream(tmp_path / "a.jsonl", "records")) == found


@pytest.mark.parametrize(
    ("first", "lines"), [('{"text": "a"}\n', 100), ('{"text": "a", "events": []}\n', 1)]
)
def test_a_row_among_records_is_named_whether_read_whole_or_in_shards(tmp_path, first, lines):
    (path := tmp_path / "a.jsonl").write_text(first * lines + '{"text": "b", "Event Type": "T"}')
    for reading in (formats.read, formats.Stream):
        with pytest.raises(UserError, match=f"line {lines + 1}: this has an `event_type`"):
            list(reading(path, "records"))


def test_a_role_added_to_a_classifiers_table_is_read(tmp_path):
    docevent.write([Document("a", RAIN, events=(Event("Flood"),))], path := tmp_path / "a.csv")
    header, row = path.read_text().splitlines()
    (found,) = read(tmp_path, "a.csv", f"{header},place\n{row},Genoa")
    assert found.events[0].arguments == (Argument("place", "Genoa", 0, 5),)


def test_a_feeds_own_type_is_no_event(tmp_path):
    (document,) = read(tmp_path, "a.jsonl", '{"id": 1, "body": "x", "type": "article"}')
    assert document == Document("1", "x", meta={"type": "article"})


@pytest.mark.parametrize(
    ("name", "saved", "message"),
    [
        ("a.csv", "id,text\n1,a\n1,b\n", "line 3: the id '1' has another text in .*line 2"),
        ("a.csv", "text,type\na,Flood\n,Fire\n", "line 3: this row has an event but no text"),
        ("a.csv", "text,type,role.place\nOslo,,Oslo\n", "line 2: .* but no type"),
        ("a.csv", "text,type,dead\n,,(persons)\na,Flood,\n", "line 2: this row has no text"),
        (
            "a.tsv",
            'text\ttype\n"We stop\tStrike\nRain\tFlood\nIt ends."\tStrike\n',
            "line 2: a cell starts with a quote that closes in line 4",
        ),
        ("a.txt", "text\ttype\nRain\tFlood\n", "line 1: .* give the format as 'table'"),
        ("a.csv", "id,news,kind\n1,Rain,article\n", "no header"),
        ("a.csv", "text\nSão Tomé\n".encode() + b"caf\xe9 au lait", "line 3: this is not UTF-8"),
        ("a.json", '[{"text": "a", "label": [{"start": 0}]}]', "item 1: label holds spans"),
        ("a.json", '[{"text": "a", "by": "\\ud83d"}]', "half of a character"),
        ("a.csv", "text,type\nOslo, Norway,Flood\n", "line 2: this row has 3 cells for 2"),
        ("a.csv", "text,place,place\n", "two columns are named 'place'"),
        ("a.csv", "headline,words\na,b\n", "no header with a column named text"),
        ("a.csv.gz", "text\n", "not a whole gzip file"),
        ("a.xlsx", "text\n", "cannot be opened as a workbook"),
        ("a.xlsx", workbook([HEADER], [HEADER]), "several sheets"),
        ("a.json", '[\n{"text": "a"},\n]', "a.json, line [23]: this is not JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, name, saved, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, saved)


def test_a_file_past_the_limit_is_refused_also_when_it_is_packed(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MOST_BYTES", 20_000)
    large = [["text"], ["a" * 30_000]]
    packed = {"b.csv.gz": gzip.compress(separated(large).encode()), "c.xlsx": workbook(large)}
    for name, saved in {"a.csv": separated(large), **packed}.items():
        with pytest.raises(UserError, match="the most that is read at once"):
            read(tmp_path, name, saved)


def test_a_large_table_is_cut_into_shards_of_whole_documents(tmp_path):
    rows = [[str(n % 1200), f"{CALM * 9} {n % 1200}", "Opening"] for n in range(2400)]
    whole = rows_of(tmp_path, ["id", "text", "type"], *rows)
    parts = [
        s.read() for s in formats.shards(docevent.storage.file(tmp_path / "a.csv"), "a", "records")
    ]
    assert [len(part) for part in parts] == [500, 500, 200]
    assert [document for part in parts for document in part] == whole


def test_wikinews_loads_whole():
    articles = docevent.read(shared("data/wikinews"))
    assert len(articles) == 171
    assert all(a.title and a.text and a.meta.keys() == {"url", "date"} for a in articles)


def as_a_table_keeps_it(document):
    def event(event):
        kept = [replace(a, score=None, mentions=()) for a in event.arguments or ()]
        return replace(event, arguments=tuple(sorted(kept, key=repr)), meta={})

    events = document.events and tuple(map(event, document.events))
    return replace(document, id=document.id.strip(), events=events, meta={})


@given(st.lists(documents(), max_size=3, unique_by=lambda document: document.id.strip()))
def test_any_documents_round_trip(tmp_path_factory, written):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    docevent.write(written, path)
    assert [*map(as_a_table_keeps_it, docevent.read(path))] == [*map(as_a_table_keeps_it, written)]


def test_meta_round_trips_and_an_edited_cell_is_found_again(tmp_path):
    docevent.write(CLEAN, path := tmp_path / "a.csv")
    assert [d.meta for d in docevent.read(path)] == [d.meta for d in CLEAN]
    path.write_bytes(path.read_bytes().replace("Genoa; São Tomé".encode(), b"a river"))
    flood = docevent.read(path)[0].events[0]
    assert (flood.arguments, flood.meta) == (
        (Argument("place", "a river", 25, 32),),
        {"coder": "AB"},
    )


def test_every_text_stays_text_in_excel_whatever_its_separator(tmp_path):
    long = "🚨" * 9_999 + "=1+1" * 9_000
    hostile = [
        Document(
            "@id",
            "a;=1+1\n+2;\t-3",
            "-title",
            (Event("=T", None, (Argument("+r", "=A1"),)),),
            {"=k": " =v"},
        ),
        Document("long", long, events=(Event("T", Span("=", 9_999, 10_000), ()),)),
    ]
    written = [*docevent.read(shared("cases/awkward.jsonl")), *hostile]
    docevent.write(written, path := tmp_path / "a.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cells) <= 32_767
    cells += re.split(r"[;\r\n]", path.read_bytes().decode("utf-8-sig"))
    assert [cell for cell in cells if cell.lstrip('" \t').startswith(tuple("=+-@"))] == []
    assert [*map(as_a_table_keeps_it, docevent.read(path))] == [*map(as_a_table_keeps_it, written)]
