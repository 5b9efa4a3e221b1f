from dataclasses import replace

import pytest

import docevent
from docevent.models.detection.detector import Detector
from docevent.models.detection.encoder import EncoderClassifier, Windows
from docevent.models.detection.learner import EncoderLearner, EncoderLessons
from docevent.models.detection.lessons import Lessons
from docevent.settings import ClassifierSettings
from docevent.training.loop import fit
from tests.making import labelled

FILLER = "The week was long. " * 20


@pytest.fixture
def settings(tiny_encoder):
    return ClassifierSettings(
        model=tiny_encoder, window=32, epochs=30, batch_size=8, learning_rate=3e-3
    )


def test_windows_cover_the_text_and_a_spelt_special_token_stays_text(settings):
    windows = Windows(settings.model, settings)
    text = f"{FILLER}</s> <s> Řeka 洪水."
    (found,) = windows([text])
    assert len(found) > 3
    assert {(window[0], window[-1], len(window) <= 32) for window in found} == {(0, 2, True)}
    inner = [token for window in found for token in window[1:-1]]
    assert (windows.tokenizer.decode(inner), {0, 2} & set(inner)) == (text, set())


def test_a_documents_scores_depend_on_all_its_text_and_on_no_other_document(settings):
    texts = [f"{FILLER}A flood.", f"{FILLER}A strike.", "Short."]
    whole = EncoderClassifier(settings.model, settings, ["A", "B"], exclusive=True)
    together = whole.scores(texts)
    assert together[0].tolist() != together[1].tolist()
    for text, scores in zip(texts, together, strict=True):
        assert whole.scores([text])[0] == pytest.approx(scores, abs=1e-6)
    cut = EncoderClassifier(settings.model, replace(settings, truncate=True), ["A", "B"], True)
    assert cut.scores(texts[:1]).tolist() == cut.scores(texts[1:2]).tolist()


@pytest.mark.parametrize("others", [{}, {"cake": [], "flood strike": ["Flood", "Strike"]}])
def test_the_encoder_learns_and_its_folder_predicts_the_same(settings, tmp_path, others):
    settings = replace(settings, precision="fp32")
    rows = {"flood": ["Flood"], "strike": ["Strike"]} | others
    train = [labelled(f"{text}{n}", text, *rows[text]) for text in rows for n in range(4)]
    data = EncoderLessons.of(Lessons.of(train, train, settings), settings)
    learners = []

    def make(saved):
        learners.append(EncoderLearner(data, settings, saved))
        return learners[0]

    fit(make, settings, 0, None, lambda step: None, lambda step, folder: None)
    learners[0].save(tmp_path)
    predicted = Detector.load(tmp_path, settings).predict(train)
    assert predicted == learners[0].detector.predict(train)
    fast = Detector.load(tmp_path, replace(settings, precision="fast")).predict(train)
    assert [docevent.evaluate(train, each)["detection"]["f1"] for each in (predicted, fast)] == [
        1,
        1,
    ]


def test_training_documents_that_are_cut_are_counted(settings):
    train = [labelled("a", FILLER * 2, "A"), labelled("b", "Short.", "B")]
    data = EncoderLessons.of(Lessons.of(train, train, settings), settings)
    assert data.notes[0].startswith("1 of 2 training documents are cut")
