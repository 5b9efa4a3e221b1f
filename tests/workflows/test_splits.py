from dataclasses import replace

import pytest

import docevent
from docevent import Document, UserError
from docevent.settings import DataSettings
from docevent.workflows.splits import load_splits
from tests.making import story


def ids(documents):
    return {document.id for document in documents}


def test_with_no_dev_a_tenth_is_held_out_with_its_copies(sample, tmp_path):
    copies = [replace(document, id=f"copy-{document.id}") for document in sample["train"]]
    docevent.write(sample["train"] + copies, tmp_path / "train.jsonl")
    splits = load_splits(DataSettings(train=str(tmp_path / "train.jsonl"), corpus="sample"))
    assert (len(splits.train), len(splits.dev), len(splits.test)) == (382, 38, 0)
    assert not {d.text for d in splits.train} & {d.text for d in splits.dev}
    assert "held out as dev" in splits.notes[0]


def test_a_smaller_fraction_lies_within_a_larger_and_leaves_the_rest_alone():
    tenth, half, whole = (
        load_splits(DataSettings(corpus="sample", fraction=f)) for f in (0.1, 0.5, 1)
    )
    assert [len(splits.train) for splits in (tenth, half, whole)] == [21, 105, 210]
    assert ids(tenth.train) < ids(half.train)
    assert (tenth.dev, tenth.test, tenth.ontology) == (whole.dev, whole.test, whole.ontology)


def test_a_training_label_outside_the_ontology_is_named(tmp_path):
    (tmp_path / "o.yaml").write_text("Picnic: [place]")
    with pytest.raises(UserError, match=r"train.jsonl, document 's001': the ontology has no type"):
        load_splits(DataSettings(corpus="sample", ontology=str(tmp_path / "o.yaml")))


@pytest.mark.parametrize(("type", "role"), [("attack ", "place"), ("Attack", "Place")])
def test_two_spellings_of_a_label_are_refused(tmp_path, type, role):
    docevent.write(
        [story("Raid in Varna", "Raid", type=type, **{role: "Varna"})], tmp_path / "d.jsonl"
    )
    with pytest.raises(UserError, match=r"d\.jsonl, document 'd': .* is spelt .*train\.jsonl"):
        load_splits(DataSettings(corpus="sample", dev=str(tmp_path / "d.jsonl")))


def test_test_texts_that_are_in_train_are_counted(sample, tmp_path):
    docevent.write(sample["test"] + sample["train"][:2], tmp_path / "test.jsonl")
    splits = load_splits(DataSettings(corpus="sample", test=str(tmp_path / "test.jsonl")))
    assert splits.notes == ["2 test texts are also in train, which flatters their scores."]


def test_a_split_with_no_labels_is_refused(tmp_path):
    docevent.write([Document("a", "Text.")], tmp_path / "test.jsonl")
    with pytest.raises(UserError, match=r"test\.jsonl has no event with arguments"):
        load_splits(DataSettings(corpus="sample", test=str(tmp_path / "test.jsonl")))
