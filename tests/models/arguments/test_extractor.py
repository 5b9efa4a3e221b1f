from dataclasses import replace
from typing import get_args, get_type_hints

import pytest
import torch

import docevent
from docevent import Document, Event
from docevent.models import folder
from docevent.models.arguments.learner import ExtractorLearner
from docevent.models.arguments.network import add_tokens, load_t5
from docevent.models.card import card
from docevent.models.model import Model
from docevent.ontology import Corpus
from docevent.settings import Job, T5Settings
from tests.making import fit_here, story

KINDS = get_args(get_type_hints(T5Settings)["demonstrations"])


def fillers(documents):
    return [[(a.role, a.text, a.start) for e in d.events for a in e.arguments] for d in documents]


def confidences(documents):
    return [a.score for d in documents for e in d.events for a in e.arguments]


def assert_same_predictions(ours, theirs):
    assert any(fillers(ours))
    assert fillers(ours) == fillers(theirs)
    assert confidences(ours) == pytest.approx(confidences(theirs), abs=2e-4)


@pytest.fixture(scope="module")
def trained(prepare, sample):
    """Weights that have learnt a few stories by heart, and so write varied records."""
    stories = [document for document in sample["train"] if document.events][:8]
    options = {"train": stories, "dev": stories, "dropout": 0.0}
    settings, data = prepare(
        **options | {"train": stories * 30}, demonstrations="none", epochs=3, learning_rate=1e-2
    )
    weights = fit_here(settings, data)[0].network.t5.state_dict()

    def with_settings(**more):
        settings, data = prepare(**options, **more)
        learner = ExtractorLearner(data, settings, None)
        learner.network.t5.load_state_dict(weights)
        return learner, settings, data

    return stories, with_settings


def test_training_teaches_the_model_its_data(trained):
    stories, with_settings = trained
    predicted = with_settings(demonstrations="none")[0].extractor.predict(stories)
    assert docevent.evaluate(stories, predicted)["arg_c"]["f1"] > 0.8


@pytest.mark.parametrize("kind", ["context", "schema", "hybrid"])
def test_cached_and_exact_predictions_are_equal(trained, kind):
    stories, with_settings = trained
    cached, exact = (with_settings(demonstrations=kind, cache=on)[0] for on in (True, False))
    assert_same_predictions(cached.extractor.predict(stories), exact.extractor.predict(stories))
    assert cached.network.bank
    assert not exact.network.bank


@pytest.mark.parametrize(("kind", "added"), [("none", 0), ("hybrid", 3), ("context", 3 * 16)])
def test_the_decoder_sees_k_vectors_in_setting_3_and_all_tokens_in_setting_1(prepare, kind, added):
    settings, data = prepare(demonstrations=kind, demonstration_length=16)
    example = data.examples[0]
    _, mask = ExtractorLearner(data, settings, None).network.memory([example])
    assert mask.sum() - len(example.ids) == pytest.approx(added, rel=0.1)


@pytest.mark.parametrize("kind", ["context", "hybrid"])
def test_only_the_exact_form_has_gradients_through_demonstrations(prepare, kind):
    reached = {}
    for cache in (True, False):
        settings, data = prepare(demonstrations=kind, cache=cache)
        network, example = ExtractorLearner(data, settings, None).network, data.examples[0]
        network.memory([example])[0].square().sum().backward()
        theirs = list(set(data.index.demonstrations[example.neighbours[0]]) - set(example.ids))
        reached[cache] = bool(network.t5.shared.weight.grad[theirs].any())
    assert reached == {True: False, False: True}


def test_noise_is_drawn_in_training_only_and_the_bank_has_no_dropout(prepare):
    settings, data = prepare(dropout=0.0)
    network = ExtractorLearner(data, settings, None).network
    for training in (True, False):
        first, second = (network.train(training).memory(data.examples[:2])[0] for _ in range(2))
        assert torch.equal(first, second) != training
    network = ExtractorLearner(data, replace(settings, dropout=0.5), None).network.train()
    assert torch.equal(network.constant_encodings([0])[0], network.constant_encodings([0])[0])
    assert network.training


@pytest.mark.parametrize("kind", ["schema", "hybrid", "random-labels"])
def test_a_result_depends_neither_on_its_batch_nor_on_its_labels(trained, kind):
    stories, with_settings = trained
    extractor = with_settings(demonstrations=kind)[0].extractor
    bare = [replace(d, events=tuple(Event(e.type, e.trigger) for e in d.events)) for d in stories]
    assert_same_predictions([extractor.predict([d])[0] for d in bare], extractor.predict(stories))


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_and_control_predicts_the_same_from_a_moved_folder(trained, kind, tmp_path):
    stories, with_settings = trained
    learner, settings, data = with_settings(demonstrations=kind)
    learner.score_dev(lambda function, items: function(items))
    learner.save(tmp_path / "weights" / "extractor")
    folder.export(tmp_path / "weights", Job(extractor=settings), data.ontology, tmp_path / "model")
    moved = (tmp_path / "model").rename(tmp_path / "moved")

    assert_same_predictions(
        docevent.load(moved).predict(stories), learner.extractor.predict(stories)
    )
    suffixes = {path.suffix for path in moved.rglob("*") if path.is_file()}
    assert suffixes <= {".json", ".safetensors", ".md"}
    assert len({path.stat().st_mode for path in moved.rglob("*") if path.is_file()}) == 1
    warned = "holds training text" in card(
        Job(extractor=settings), Corpus(data.ontology, stories), {}
    )
    assert warned == (kind not in ("none", "random-words"))


def test_a_document_that_cannot_be_filled_says_why_and_harms_no_other(trained):
    stories, with_settings = trained
    extractor = with_settings(demonstrations="none")[0].extractor
    known = stories[0].events[0]
    mixed = replace(stories[0], events=(replace(known, type=known.type.lower()), known))
    empty = Document("e", "", events=(Event(known.type),))
    raw, partly, nothing, calm = extractor.predict(
        [Document("r", "Text."), mixed, empty, Document("c", "", events=())]
    )
    assert "no `events`" in raw.error
    assert f"Did you mean {known.type!r}" in partly.error
    assert partly.events[0].arguments is None
    assert partly.events[1] == extractor.predict(stories[:1])[0].events[0]
    assert (nothing.events[0].arguments, nothing.error, calm.events) == ((), None, ())


def test_a_faulty_document_from_python_comes_back_with_its_error(trained):
    stories, with_settings = trained
    learner, _, data = with_settings(demonstrations="none")
    model = Model(data.ontology, extractor=learner.extractor)
    cut, broken = replace(stories[0], text="Cut."), replace(stories[0], text="\ud83d")
    first, second, third = model.predict([cut, stories[1], broken])
    assert ("mark nothing" in first.error, first.events) == (True, None)
    assert "half of a character" in third.error
    assert [second] == model.predict(stories[1])


def test_added_tokens_start_from_their_names_and_flan_keeps_its_own_output_matrix(tmp_path):
    t5 = load_t5("google/flan-t5-small", dropout=0.0)
    inputs, outputs = t5.shared.weight.clone(), t5.lm_head.weight.clone()
    add_tokens(t5, {32100 + i: [5, 6 + i] for i in range(40)})
    t5.save_pretrained(tmp_path)
    t5 = load_t5(str(tmp_path), dropout=0.0)
    for weight, before in [(t5.encoder.embed_tokens.weight, inputs), (t5.lm_head.weight, outputs)]:
        assert torch.equal(weight[:32100], before[:32100])
        torch.testing.assert_close(weight[32139], (before[5] + before[45]) / 2)


def test_a_model_that_is_no_t5_is_refused(prepare):
    with pytest.raises(docevent.UserError, match="must be a T5"):
        prepare([story("Men raided", "raided", attacker="Men")], model=T5Settings().retriever)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_training_and_prediction_run_on_the_gpu(prepare):
    learner, losses = fit_here(*prepare(epochs=4))
    assert learner.network.t5.device.type == "cuda"
    assert losses[-1] < losses[0]
