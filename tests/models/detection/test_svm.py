from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import docevent
from docevent import Document, UserError
from docevent.job import load_job
from docevent.models.detection.detector import Detector
from docevent.models.detection.lessons import Lessons
from docevent.models.detection.svm import Svm, train_svm
from docevent.models.detection.terms import correlations
from docevent.records import event_types
from docevent.settings import ClassifierSettings
from tests.corpora import shared
from tests.making import labelled

PAPER = load_job("detect-svm", ["data.train=any"]).detector
TERMS_ONLY = ClassifierSettings(embedder=None, min_df=1)


def trained(train, dev, settings=TERMS_ONLY):
    svm, decision, _ = train_svm(Lessons.of(train, dev, settings), settings, None, seed=0)
    return Detector(svm, decision, settings)


def types(detector, *texts):
    documents = detector.predict([Document("d", text) for text in texts])
    return [sorted(event_types(document)) for document in documents]


@pytest.mark.parametrize(("title", "expected"), [(False, 0.7980), (True, 0.8530)])
def test_the_papers_svm_gives_scikit_learns_macro_f1_on_reuters(title, expected):
    train, dev, test = (
        docevent.read(shared(f"data/reuters/{split}.jsonl")) for split in ("train", "dev", "test")
    )
    predicted = trained(train, dev, replace(PAPER, title=title)).predict(test)
    f1 = docevent.evaluate(test, predicted)["detection"]["f1"]
    assert f1 == pytest.approx(expected, abs=0.003)


def test_the_papers_svm_scores_as_a_scikit_learn_pipeline_does(sample):
    train = [document for document in sample["train"] if len(event_types(document)) == 1]
    texts = [document.text for document in sample["test"]]
    peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 3), min_df=3, max_df=0.9), LinearSVC())
    peer.fit([d.text for d in train], [d.events[0].type for d in train])
    ours = trained(train, sample["dev"], replace(PAPER, title=False)).scorer(texts)
    assert ours == pytest.approx(peer.decision_function(texts), abs=1e-3)


def test_a_terms_focus_is_its_highest_pearson_correlation_with_a_type():
    generator = np.random.default_rng(0)
    vectors, labels = generator.random((30, 4)), generator.random((30, 3)) > 0.5
    expected = np.corrcoef(vectors.T, labels.T)[:4, 4:].max(1).clip(min=0)
    assert correlations(sparse.csr_matrix(vectors), labels) == pytest.approx(expected)


def test_a_document_may_get_no_event_or_several():
    rows = {"river flood": ["Flood"], "union strike": ["Strike"], "cake recipe": []}
    rows["river flood union strike"] = ["Flood", "Strike"]
    train = [labelled(f"{text}{n}", text, *rows[text]) for text in rows for n in range(5)]
    assert types(trained(train, train), *rows) == list(rows.values())


def test_one_type_can_be_told_from_no_event():
    train = [labelled("a", "river flood", "Flood"), labelled("b", "cake recipe")]
    assert types(trained(train, train), "a flood", "a cake") == [["Flood"], []]


def test_with_one_type_each_any_text_gets_one_but_a_blank_gets_none():
    train = [labelled("a", "洪水淹没了村庄", "Flood"), labelled("b", "工人举行罢工", "Strike")]
    flood, unknown, blank = types(trained(train, train), "昨天发生洪水", "cake", " \n")
    assert (flood, len(unknown), blank) == (["Flood"], 1, [])


def test_an_accent_saved_apart_from_its_letter_changes_nothing():
    train = [labelled("a", "grève", "Strike"), labelled("b", "crue", "Flood")]
    whole, apart = trained(train, train).predict(
        [Document("a", t) for t in ("grève", "gre\u0300ve")]
    )
    assert whole.events == apart.events


def test_the_title_is_read_unless_the_job_says_not():
    rows = {"Flood": "river", "Strike": "union"}
    train = [labelled(name, text, name) for name, text in rows.items()]
    titled = [Document(name, "news", title) for name, title in rows.items()]
    for title, distinct in ((True, 2), (False, 1)):
        predicted = trained(train, train, replace(TERMS_ONLY, title=title)).predict(titled)
        assert len(set(map(event_types, predicted))) == distinct


def test_data_with_nothing_to_learn_is_refused():
    same = [labelled("a", "river", "Flood"), labelled("b", "rain", "Flood")]
    with pytest.raises(UserError, match="nothing to tell apart"):
        trained(same, same)
    with pytest.raises(UserError, match=r"lower detector\.min_df"):
        trained([*same, labelled("c", "cake")], same, PAPER)


def test_balanced_types_get_the_same_planes_in_one_call_as_one_by_one(sample, monkeypatch):
    train = [document for document in sample["train"] if len(event_types(document)) == 1]
    lessons = Lessons.of(train, train, TERMS_ONLY)
    together = Svm.fit(lessons, TERMS_ONLY, None, 0, None).weights
    monkeypatch.setattr(Lessons, "exclusive", False)
    assert together == pytest.approx(Svm.fit(lessons, TERMS_ONLY, None, 0, None).weights, abs=1e-3)
