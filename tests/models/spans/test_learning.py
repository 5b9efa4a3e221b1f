import math
from dataclasses import replace

import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer

import docevent
from docevent import Document, Event, UserError
from docevent.models import folder
from docevent.models.spans.learner import SpanLearner, best_threshold, lessons_for
from docevent.models.spans.questions import Answer
from docevent.ontology import Corpus, infer_ontology
from docevent.settings import Job, SpanSettings, TriggerSettings
from tests.making import fit_selector, story

BY_HEART = {"epochs": 4, "batch_size": 4, "learning_rate": 1e-3, "frozen": 0.0}
FILLER = "The library opens at nine on weekdays. "
STORIES = [
    story("Armed men raided a depot in Varna.", "raided", "a", attacker="Armed men", place="Varna"),
    story("In Oman, police held a woman.", "held", "b", "Arrest", person="a woman", place="Oman"),
    Document("c", FILLER, events=()),
]
TRAIN = Corpus(infer_ontology(STORIES), STORIES * 20)
DEV = replace(TRAIN, documents=STORIES)


@pytest.fixture(scope="module")
def pipeline(tiny_encoder, tmp_path_factory):
    """The folder of a model that knows the stories by heart."""
    root = tmp_path_factory.mktemp("pipeline")
    job = Job(
        detector=TriggerSettings(model=tiny_encoder, **BY_HEART),
        extractor=SpanSettings(model=tiny_encoder, **BY_HEART),
    )
    for stage in job.stages:
        fit_selector(stage, TRAIN, DEV)[0].save(root / "weights" / stage.section)
    folder.export(root / "weights", job, TRAIN.ontology, root / "model")
    return root / "model"


def test_raw_text_becomes_whole_scored_events(pipeline):
    found = docevent.load(pipeline).predict([Document(d.id, d.text) for d in STORIES])
    scores = docevent.evaluate(STORIES, found)
    assert (scores["trigger_c"]["f1"], scores["arg_c"]["f1"], found[2].events) == (1, 1, ())
    (event,) = found[0].events
    assert all(0.05 < each.score <= 1 for each in (event, *event.arguments))


def test_blank_text_has_no_events_and_the_inputs_labels_are_not_kept(pipeline):
    wrong = Document("w", FILLER, events=(Event("Attack"),))
    assert [d.events for d in docevent.load(pipeline).predict(["", " \n", wrong])] == [()] * 3


def test_given_events_are_kept_and_an_unknown_type_is_named(pipeline):
    known = replace(STORIES[0].events[0], arguments=None)
    given = replace(STORIES[0], events=(known, Event("Atack"), Event("Arrest")))
    (found,) = docevent.load(pipeline, given_events=True).predict([given])
    assert [event.type for event in found.events] == ["Attack", "Atack", "Arrest"]
    assert [argument.text for argument in found.events[0].arguments] == ["Armed men", "Varna"]
    assert found.events[1].arguments is None
    assert "Did you mean 'Attack'?" in found.error


def test_a_threshold_holds_back_one_type(pipeline):
    found = docevent.load(pipeline).with_threshold({"Arrest": 1}).predict(STORIES)
    assert [len(document.events) for document in found] == [1, 0, 0]


def test_a_document_reads_the_same_alone_and_beside_a_longer_one(pipeline):
    model = docevent.load(pipeline)
    (alone,), (beside, _) = (model.predict([STORIES[0], *more]) for more in ([], [FILLER * 99]))
    assert alone.events[0].score == pytest.approx(beside.events[0].score, abs=0.01)


def test_a_trained_model_starts_one_with_another_ontology(pipeline):
    other = [
        story("Rebels hit a port.", "hit", target="a port"),
        story("Go.", "Go", type="Abandon"),
    ]
    corpus = Corpus(infer_ontology(other), other)

    def started(kind):
        settings = kind(model=str(pipeline))
        return SpanLearner(lessons_for([corpus], settings), corpus, settings, None).network

    trained = docevent.load(pipeline)
    old, new = trained.detector.selector.network, started(TriggerSettings)
    assert (old.types, new.types) == (["Arrest", "Attack"], ["Abandon", "Attack"])
    assert torch.equal(new.head.types[1], old.head.types[1])
    assert not torch.equal(new.head.types[0], old.head.types[0])
    old, new = trained.extractor.selector.network, started(SpanSettings)
    assert torch.equal(new.head.label.weight, old.head.label.weight)


def test_a_model_without_that_stage_cannot_start_it(detector_folder):
    with pytest.raises(UserError, match="has no extractor that selects spans"):
        lessons_for([DEV], SpanSettings(model=str(detector_folder)))


def test_a_resumed_run_reaches_the_very_same_losses(tiny_encoder, tmp_path):
    settings = TriggerSettings(model=tiny_encoder, epochs=2, batch_size=2)
    _, whole = fit_selector(settings, DEV, DEV, keep_in=tmp_path)
    assert fit_selector(settings, DEV, DEV, checkpoint=tmp_path / "2")[1] == whole[2:]


def test_the_loss_of_equal_logits_is_what_arithmetic_gives(tiny_encoder):
    corpus = Corpus(DEV.ontology, [story("a b c", "b")])
    settings = TriggerSettings(model=tiny_encoder)
    lessons = lessons_for([corpus], settings)
    network = SpanLearner(lessons, corpus, settings, None).network
    torch.nn.init.zeros_(network.head.label.weight)
    torch.nn.init.zeros_(network.head.label.bias)
    network.head.label.bias.data[-1] = 5  # so every logit is 0
    (question,) = lessons.questions
    assert question.answers == [Answer(1, [(1, 2)])]
    # Zero against three spans for Arrest and two for Attack; the answer against those two and zero.
    assert network([question]).item() == pytest.approx(math.log(4) + math.log(3) + math.log(4))


@pytest.mark.parametrize("kind", ["bert", "distilbert", "modernbert", "albert"])
def test_other_encoders_train_every_parameter_that_is_not_frozen(kind, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    AutoModel.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    settings = SpanSettings(model=str(tmp_path))
    learner = SpanLearner(lessons_for([DEV], settings), DEV, settings, None)
    learner.network(learner.examples).backward()
    assert all((p.grad is not None) == p.requires_grad for p in learner.network.parameters())
    assert not learner.network.encoder.get_input_embeddings().weight.requires_grad


def test_a_broad_peak_on_dev_beats_a_higher_spike():
    def f1(threshold):
        return 0.7 if threshold == 0.8 else 0.6 - abs(threshold - 0.3)

    assert best_threshold(f1) == (0.3, 0.6)


@pytest.mark.parametrize("kind", [TriggerSettings, SpanSettings])
def test_two_runs_on_several_threads_reach_the_very_same_weights(tiny_encoder, sample, kind):
    corpus = Corpus(infer_ontology(sample["train"]), sample["train"][:48])
    settings = kind(model=tiny_encoder, epochs=1, batch_size=8)
    one, other = (fit_selector(settings, corpus, DEV)[0].network.state_dict() for _ in range(2))
    torch.testing.assert_close(one, other, rtol=0, atol=0)
