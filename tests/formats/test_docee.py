import json

import pytest

import docevent
from docevent import Argument, Span, UserError
from tests.corpora import shared

TEXT = "Rain hit Genoa. Genoa flooded."
CSV = 'title,text,event_type,date\nWet,"Rain, then\nmore",Floods,May\n,Dry,Droughts,\n'


def read(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return docevent.read(folder / name, "docee")


@pytest.mark.parametrize(
    ("arguments", "mentions"),
    [
        (json.dumps([{"start": 16, "end": 20, "type": "Place", "text": "Genoa"}]), ()),
        ([{"start": 16, "end": 21, "type": "Place", "text": "Genoa"}], ()),
        ([{"start": 18, "end": 23, "type": "Place", "text": "Genoa"}], ()),
        (
            json.dumps(
                [{"type": "Place", "mention": [{"start": s, "text": "Genoa"} for s in (16, 9)]}]
            ),
            (Span("Genoa", 9, 14),),
        ),
    ],
    ids=["inclusive ends", "exclusive ends", "wrong offsets", "mentions"],
)
def test_every_release_gives_the_same_record(tmp_path, arguments, mentions):
    (document,) = read(tmp_path, "a.json", json.dumps([["Wet", TEXT, "Floods", arguments]]))
    (event,) = document.events
    assert (document.title, document.text, event.type) == ("Wet", TEXT, "Floods")
    assert event.arguments == (Argument("Place", "Genoa", 16, 21, mentions=mentions),)


@pytest.mark.parametrize(
    ("name", "documents", "arguments"),
    [("inclusive-ends", 50, 308), ("mentions", 1, 8), ("chinese", 630, 3170)],
)
def test_real_releases_load_whole(name, documents, arguments):
    found = docevent.read(shared(f"data/docee/{name}.json"), "docee")
    assert (len(found), sum(len(d.events[0].arguments) for d in found)) == (documents, arguments)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CSV,
        CSV.replace(",", ";").replace("Rain;", "Rain,"),
        CSV.replace("title,text,event_type", "Title, Text,Event Type"),
        f"DocEE, May\n\n{CSV}\n,,,\n",
    ],
)
def test_the_csv_reads_the_same_however_it_was_saved(tmp_path, saved):
    clean = read(tmp_path, "clean.csv", CSV)
    assert [(d.title, d.text, d.events[0].type, d.meta) for d in clean] == [
        ("Wet", "Rain, then\nmore", "Floods", {"date": "May"}),
        (None, "Dry", "Droughts", {}),
    ]
    assert read(tmp_path, "saved.csv", saved) == clean


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", CSV + "a,b\n", "line 5: this row has 2 cells for 4 columns"),
        ("a.csv", CSV + 'a,"b,c,d\n', "line 5: this row's quotes"),
        ("a.csv", "title,words\n", "no header with a column named text"),
        ("a.json", '[["t", "x", "A", []], ["t", "x"]]', "item 2: this is not DocEE's"),
        ("a.json", '[["t", "x", "A", [{"text": "x"}]]]', "item 1: an argument lacks 'start'"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, name, content)


def test_a_wrong_offset_does_not_land_inside_another_word(tmp_path):
    item = ["", "Iranian quake hits Iran", "Quake", [{"start": 3, "type": "Place", "text": "Iran"}]]
    assert read(tmp_path, "a.json", json.dumps([item]))[0].events[0].arguments[0].start == 19


def test_a_csv_with_no_types_is_not_annotated(tmp_path):
    assert read(tmp_path, "a.csv", "title,text\nWet,Rain\n")[0].events is None
