from dataclasses import replace

import pytest

import docevent
from docevent import Document, UserError
from docevent.settings import (
    ClassifierSettings,
    DataSettings,
    Job,
    SpanSettings,
    T5Settings,
    TriggerSettings,
)
from docevent.workflows.splits import load_splits
from tests.making import labelled, story, summary

DETECTOR = {"detector": ClassifierSettings()}


def splits_of(stage=None, **data):
    stage = stage or {"extractor": T5Settings()}
    return load_splits(Job(data=DataSettings(**data), **stage))


def ids(documents):
    return {document.id for document in documents}


def test_with_no_dev_a_tenth_is_held_out_with_its_copies(sample, tmp_path):
    copies = [replace(document, id=f"copy-{document.id}") for document in sample["train"]]
    docevent.write(sample["train"] + copies, tmp_path / "train.jsonl")
    splits = splits_of(train=str(tmp_path / "train.jsonl"), corpus="sample")
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (382, 38, 0)
    assert not {d.text for d in splits.train} & {d.text for d in splits.dev}
    assert "held out as dev" in splits.notes[0]


def test_a_smaller_fraction_lies_within_a_larger_and_leaves_the_rest_alone():
    tenth, half, whole = (splits_of(corpus="sample", fraction=f) for f in (0.1, 0.5, 1))
    assert [len(splits.train) for splits in (tenth, half, whole)] == [21, 105, 210]
    assert ids(tenth.train) < ids(half.train)
    assert (tenth.dev, tenth.test, tenth.ontology) == (whole.dev, whole.test, whole.ontology)


def test_a_training_label_outside_the_ontology_is_named(tmp_path):
    (tmp_path / "o.yaml").write_text("Picnic: [place]")
    with pytest.raises(UserError, match=r"train.jsonl, document 's001': the ontology has no type"):
        splits_of(corpus="sample", ontology=str(tmp_path / "o.yaml"))


@pytest.mark.parametrize(("type", "role"), [("attack ", "place"), ("Attack", "Place")])
def test_dev_takes_trains_spelling_of_a_label(tmp_path, type, role):
    docevent.write(
        [story("Raid in Varna", "Raid", type=type, **{role: "Varna"})], tmp_path / "d.jsonl"
    )
    (event,) = splits_of(corpus="sample", dev=str(tmp_path / "d.jsonl")).dev[0].events
    assert (event.type, event.arguments[0].role) == ("Attack", "place")


def test_test_texts_that_are_in_train_are_counted(sample, tmp_path):
    docevent.write(sample["test"] + sample["train"][:2], tmp_path / "test.jsonl")
    splits = splits_of(corpus="sample", test=str(tmp_path / "test.jsonl"))
    assert splits.notes == ["2 test texts are also in train, which flatters their scores."]


def test_a_split_with_no_labels_is_refused(tmp_path):
    docevent.write([Document("a", "Text.")], tmp_path / "test.jsonl")
    with pytest.raises(UserError, match=r"test\.jsonl has no event"):
        splits_of(corpus="sample", test=str(tmp_path / "test.jsonl"))


def written(folder, **splits):
    for split, documents in splits.items():
        docevent.write(documents, folder / f"{split}.jsonl")
    return {split: str(folder / f"{split}.jsonl") for split in splits}


def test_summaries_in_the_files_are_trained_on_only_beside_their_source(tmp_path):
    a, b, c = (labelled(id, f"text {id}", name) for id, name in zip("abc", "ABA", strict=True))
    files = written(tmp_path, train=[a, b, summary(a), summary(c)], dev=[c, summary(b)])
    splits = splits_of(DETECTOR, **files)
    assert (ids(splits.train), ids(splits.dev)) == ({"a", "b", "a-short"}, {"c"})
    assert splits.notes[:2] == [
        "1 summaries are left out of train: their source is not in it.",
        "1 summaries are left out of dev: they are never scored.",
    ]


def test_a_source_id_that_means_something_else_is_named(tmp_path):
    files = written(tmp_path, train=[replace(labelled("a", "text", "A"), source_id="reuters")])
    with pytest.raises(UserError, match="`source_id`, which marks a summary"):
        splits_of(DETECTOR, **files)


@pytest.mark.parametrize(("events", "warned"), [((), False), (None, True)])
def test_a_detector_with_no_event_free_document_will_label_everything(tmp_path, events, warned):
    documents = [labelled("a", "one", "A"), labelled("b", "two", "B")]
    files = written(tmp_path, train=[*documents, Document("c", "", events=events)], dev=documents)
    notes = " ".join(splits_of(DETECTOR, **files).notes)
    assert ("will label everything" in notes, "1 train documents have no" in notes) == (warned,) * 2


def test_more_folds_than_documents_are_refused_before_training(tmp_path):
    documents = [labelled("a", "one", "A"), labelled("b", "two", "B")]
    files = written(tmp_path, train=documents, dev=documents)
    with pytest.raises(UserError, match="to make 3 folds"):
        splits_of({"detector": ClassifierSettings(folds=3)}, **files)


def test_a_dev_set_that_cannot_set_thresholds_is_named_and_test_may_have_no_event(tmp_path):
    a, b, other = labelled("a", "one", "A"), labelled("b", "two"), labelled("c", "three", "C")
    splits = splits_of(DETECTOR, **written(tmp_path, train=[a, b], dev=[a], test=[b]))
    assert (splits.test, splits.notes[-1][:33]) == ([b], "No dev document is free of events")
    with pytest.raises(UserError, match="No dev document has a type of the training data"):
        splits_of(DETECTOR, **written(tmp_path, train=[a, b], dev=[other]))


PIPELINE = {"detector": TriggerSettings(), "extractor": SpanSettings()}


def test_data_with_no_triggers_gets_the_classifier_as_its_first_stage(sample, tmp_path):
    bare = [
        replace(d, events=tuple(replace(e, trigger=None) for e in d.events))
        for d in sample["train"]
    ]
    docevent.write(bare, tmp_path / "train.jsonl")
    splits = splits_of(PIPELINE, train=str(tmp_path / "train.jsonl"))
    assert splits.suited(Job(**PIPELINE)).stages == [ClassifierSettings(), SpanSettings()]
    assert any(document.events == () for document in splits.dev)
    assert splits_of(PIPELINE, corpus="sample").suited(Job(**PIPELINE)) == Job(**PIPELINE)


def test_after_a_classifier_the_extractor_learns_and_is_scored_without_triggers():
    splits = splits_of(PIPELINE | DETECTOR, corpus="sample")
    assert {e.trigger for d in splits.train + splits.dev + splits.test for e in d.events} == {None}


def test_another_corpus_keeps_its_labels_and_loses_the_texts_of_dev_and_test(sample, tmp_path):
    own = story("Men ate in Varna.", "ate", type="Picnic", place="Varna")
    docevent.write(
        [own, sample["dev"][0], replace(sample["test"][0], text=sample["test"][0].text + " (AP)")],
        tmp_path / "other.jsonl",
    )
    splits = splits_of(PIPELINE, corpus="sample", also=(str(tmp_path / "other.jsonl"),))
    assert [(list(each.ontology), each.documents) for each in splits.also] == [(["Picnic"], [own])]
    assert "Picnic" not in splits.ontology
    assert splits.digest != splits_of(PIPELINE, corpus="sample").digest


def test_a_trigger_detector_that_sees_no_event_free_text_is_warned_of(sample, tmp_path):
    docevent.write([d for d in sample["train"] if d.events], tmp_path / "train.jsonl")
    warned, whole = (
        splits_of(PIPELINE, train=str(tmp_path / "train.jsonl")),
        splits_of(PIPELINE, corpus="sample"),
    )
    assert ["false ones" in " ".join(each.notes) for each in (warned, whole)] == [True, False]


def test_background_articles_have_no_event_and_only_a_classifier_trains_on_them(sample, tmp_path):
    known = next(document for document in sample["dev"] if document.events)
    articles = [
        Document(sample["train"][0].id, "A gold toilet was stolen."),
        labelled("foreign", "Men ate in Varna.", "Picnic"),
        labelled("own", "Dockers walked out.", "Strike"),
        Document("copy", known.text),
    ]
    docevent.write(articles, tmp_path / "feed.jsonl")
    plain = splits_of(PIPELINE, corpus="sample")
    splits = splits_of(PIPELINE, corpus="sample", background=str(tmp_path / "feed.jsonl"))
    assert [(d.text, d.events) for d in splits.background] == [(d.text, ()) for d in articles[:2]]
    assert (splits.train, splits.dev, splits.ontology) == (plain.train, plain.dev, plain.ontology)
    joined = splits_of(DETECTOR, corpus="sample", background=str(tmp_path / "feed.jsonl"))
    assert (joined.train, joined.background) == (plain.train + splits.background, [])
    assert len({document.id for document in joined.train}) == len(joined.train)
    assert splits.digest != plain.digest
    assert "2 background documents are left out" in " ".join(splits.notes)
    with pytest.raises(UserError, match=r"data\.background: all the documents"):
        splits_of(PIPELINE, corpus="sample", **written(tmp_path, background=[Document("a", " ")]))
