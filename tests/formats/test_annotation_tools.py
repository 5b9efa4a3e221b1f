import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

import docevent
from docevent import Argument, Document, Event, Span, UserError
from docevent.records import merged_events
from tests.corpora import shared
from tests.formats.strategies import documents
from tests.making import story

TEXT = "🚨 Men (a gang)\r\nraided Varna and Sofia, causing panic."
ANN = """T1\tPerson 2 5\tMen
T2\tPerson 7 13\ta gang
T3\tAttack 15 21\traided
T4\tCity 23 28\tVarna
T5\tCity 33 38\tSofia
T6\tCause 40 47;48 53\tcausing panic
E1\tAttack:T3 Agent:T1 Place:T4 Place2:T5
E2\tCause:T6 Source:E1
*\tEquiv T1 T2
A1\tNegated E2
"""


@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\n "])
def test_brats_events_have_their_roles_mentions_and_attributes(tmp_path, line_end):
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    (tmp_path / "a.ann").write_bytes(ANN.replace("\n", line_end).encode())
    (document,) = docevent.read(tmp_path, "brat")
    agent = Argument("Agent", "Men", 2, 5, mentions=(Span("a gang", 7, 13),))
    places = Argument("Place", "Varna", 23, 28), Argument("Place", "Sofia", 33, 38)
    source = Argument("Source", "raided", 16, 22)  # T3 counts the line end as one character
    assert document.events == (
        Event("Attack", source.span, (agent, *places)),
        Event("Cause", Span("causing panic", 40, 53), (source,), meta={"Negated": True}),
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("E3\tAttack:T9", "there is no T9"),
        ("T9\tCity 1 4\tOslo", "'Oslo' is not"),
        ("T9 x", "this is not"),
        ("e3\tAttack:T3", "this is not"),
        ("E1\tAttack:T3", "E1 stands twice"),
    ],
)
def test_a_fault_in_brat_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "a.txt").write_bytes(TEXT.encode())
    (tmp_path / "a.ann").write_text(ANN + line)
    with pytest.raises(UserError, match=f"a.ann, line 11: {message}"):
        docevent.read(tmp_path)


def test_the_real_brat_corpus_loads_whole():
    found = docevent.read(shared("data/brat"))
    assert (len(found), sum(len(document.events) for document in found)) == (46, 691)


def test_a_folder_of_texts_is_named_by_path_and_not_annotated(tmp_path):
    for name in ("may/1.txt", "june/1.txt", "README.md"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    assert docevent.read(tmp_path) == [
        Document("june/1", "june/1.txt"),
        Document("may/1", "may/1.txt"),
    ]


def region(id, label, text, start, control="label"):
    value = {"start": start, "end": start + len(text), "text": text, "labels": [label]}
    return {"id": id, "from_name": control, "to_name": "text", "type": "labels", "value": value}


def relation(source, target, **more):
    return {"type": "relation", "from_id": source, "to_id": target, "direction": "right", **more}


def exported(folder, *annotations, **options):
    task = {"id": 7, "data": {"text": "Men raided Varna", "url": "u"}, "annotations": annotations}
    guess = {"result": [region("p", "Guess", "Men", 0)]}
    (folder / "export.json").write_text(json.dumps([task | {"predictions": [guess]}]))
    return docevent.read(folder / "export.json", **options)[0]


def test_an_export_of_ones_own_config_reads_by_its_relations(tmp_path):
    spans = [
        region("a", "Person", "Men", 0),
        region("t", "Attack", "raided", 4),
        region("b", "place", "Varna", 11),
    ]
    links = [relation("t", "a", labels=["agent"]), relation("b", "t", direction="left")]
    links.append({"type": "choices", "from_name": "sure", "value": {"choices": ["Yes"]}})
    found = exported(tmp_path, {"result": spans + links}, {"result": [], "was_cancelled": True})
    assert found == story(
        "Men raided Varna", "raided", "7", meta={"url": "u"}, agent="Men", place="Varna"
    )


@pytest.mark.parametrize("control", ["label", "another"])
def test_a_label_in_no_relation_is_named_unless_an_ontology_settles_it(tmp_path, control):
    spans = [region("t", "Attack", "raided", 4), region("b", "place", "Varna", 11)]
    annotation = {"result": [*spans, region("u", "Gather", "Men", 0, control), relation("t", "b")]}
    with pytest.raises(UserError, match="item 1: no relation shows whether 'Gather' is an event"):
        exported(tmp_path, annotation)
    for types in (["Attack"], ["Attack", "Gather"]):
        (tmp_path / "o.yaml").write_text("".join(f"{name}: [place]\n" for name in types))
        found = exported(tmp_path, annotation, ontology=tmp_path / "o.yaml")
        assert [event.type for event in found.events] == types


def test_a_label_in_no_relation_goes_with_the_rest_of_its_control(tmp_path):
    types = [region("t", "Attack", "raided", 4, "what"), region("u", "Gather", "Men", 0, "what")]
    others = [region("b", "place", "Varna", 11, "who"), region("a", "Person", "Men", 0, "who")]
    found = exported(tmp_path, {"result": [*types, *others, relation("t", "b")]})
    assert [event.type for event in found.events] == ["Attack", "Gather"]


def test_an_offset_is_a_whole_number_however_it_was_saved(tmp_path):
    def trigger(start):
        (span := region("t", "Attack", "raided", 4))["value"]["start"] = start
        return exported(tmp_path, {"result": [span]}).events[0].trigger

    assert trigger(4.0) == trigger("4") == Span("raided", 4, 10)
    with pytest.raises(UserError, match=r"item 1: .* the offset None is not a whole number"):
        trigger(None)


def test_a_task_whose_text_is_null_is_named(tmp_path):
    (tmp_path / "a.json").write_text('[{"data": {"text": null}, "annotations": []}]')
    with pytest.raises(UserError, match=r"item 1: .* its text is not a string"):
        docevent.read(tmp_path / "a.json")


def test_a_task_that_nobody_annotated_does_not_pass_its_predictions_for_gold(tmp_path):
    assert exported(tmp_path).events is None
    assert exported(tmp_path, {"result": []}).events == ()


def test_an_argument_that_no_relation_reaches_is_named_where_it_is_ambiguous(tmp_path):
    spans = [
        region("t", "Attack", "raided", 4, "trigger"),
        region("b", "place", "Varna", 11, "argument"),
    ]
    assert exported(tmp_path, {"result": spans}).events[0].arguments[0].text == "Varna"
    with pytest.raises(UserError, match="item 1: draw a relation to 'Varna'"):
        exported(tmp_path, {"result": [*spans, region("u", "Gather", "Men", 0, "trigger")]})


def as_label_studio_keeps_it(document):
    events = [
        (
            e.type,
            repr(e.trigger),
            sorted({(a.role, a.start, a.end) for a in e.arguments or () if a.span}),
        )
        for e in merged_events(document)
    ]
    return replace(document, events=document.events and sorted(events), source_id=None, error=None)


@given(st.lists(documents(), max_size=3, unique_by=lambda document: document.id))
def test_any_documents_round_trip_and_the_config_offers_every_label(tmp_path_factory, written):
    path = tmp_path_factory.getbasetemp() / "tasks.label-studio.json"
    docevent.write(written, path)
    found = docevent.read(path)
    assert [*map(as_label_studio_keeps_it, found)] == [*map(as_label_studio_keeps_it, written)]
    config = ElementTree.parse(path.with_suffix(".xml")).getroot()
    offered = {(control.get("name"), label.get("value")) for control in config for label in control}
    results = [
        r
        for t in json.loads(path.read_bytes())
        for p in t.get("predictions", ())
        for r in p["result"]
    ]
    used = {
        (r["from_name"], label) for r in results if "value" in r for label in r["value"][r["type"]]
    }
    assert used <= offered
