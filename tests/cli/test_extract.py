"""The `extract` job, from the command line to events in raw text."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

import docevent
from docevent import Document
from tests.cli.processes import run


@pytest.fixture(scope="module")
def extracting(tmp_path_factory, sample, tiny_encoder):
    """Both stages learn three stories by heart, beside another corpus, on two workers."""
    folder = tmp_path_factory.mktemp("extract")
    stories = [document for document in sample["train"] if document.events][:3]
    copies = [replace(story, id=f"{story.id}-{copy}") for story in stories for copy in range(30)]
    docevent.write(copies, folder / "train.jsonl")
    docevent.write(stories, folder / "gold.jsonl")
    docevent.write(sample["test"][:4], folder / "other.jsonl")
    options = {"model": tiny_encoder, "epochs": 2, "batch_size": 4, "learning_rate": 2e-3}
    typed = [f"{s}.{k}={v}" for s in ("detector", "extractor") for k, v in options.items()]
    data = ["train=train.jsonl", "dev=gold.jsonl", "test=gold.jsonl", "also=other.jsonl"]
    typed += [*(f"data.{each}" for each in data), "resources.workers=2", "resources.gpu=false"]
    result = run("train", "extract", *typed, cwd=folder)
    assert result.returncode == 0, result.stderr
    output = folder / "runs" / "extract"
    scores = json.loads((output / "metrics.json").read_text())
    return SimpleNamespace(
        folder=folder, output=output, scores=scores, stories=stories, **vars(result)
    )


def test_end_to_end_scores_stand_apart_from_those_with_given_events(extracting):
    gold, output = extracting.stories, extracting.output
    assert extracting.scores["test"] == docevent.evaluate(gold, output / "predictions.jsonl")
    assert extracting.scores["test"]["trigger_c"]["f1"] > 0.5
    assert extracting.scores["test"]["arg_c"]["f1"] > 0.5
    filled = docevent.load(output / "model", given_events=True).predict(gold)
    assert extracting.scores["given_events"]["test"] == docevent.evaluate(gold, filled)
    assert "Trigger-C" in extracting.stdout
    assert "With the events given" in extracting.stdout


def test_the_model_serves_only_its_own_corpus_types(extracting, sample):
    model = docevent.load(extracting.output / "model").with_threshold(0)
    (found,) = model.predict([sample["test"][0].text[:60]])
    own = {event.type for story in extracting.stories for event in story.events}
    assert set() < {event.type for event in found.events} <= own
    assert len(model.detector.selector.shape.types) > len(own)


def test_predict_finds_events_or_keeps_the_given_ones(extracting, tmp_path):
    from docevent.workflows.predict import predict

    story = extracting.stories[0]
    docevent.write([Document("d", story.text, events=())], tmp_path / "in.jsonl")
    for given, events in ((False, len(story.events)), (True, 0)):
        predict(
            extracting.output / "model",
            tmp_path / "in.jsonl",
            tmp_path / "out.jsonl",
            given_events=given,
        )
        assert len(docevent.read(tmp_path / "out.jsonl")[0].events) == events


@pytest.mark.slow
def test_a_grid_over_the_extractor_trains_its_detector_once(tiny_encoder, tmp_path):
    job = [
        "detect",
        "data.corpus=sample",
        "detector.embedder=null",
        f"extractor.model={tiny_encoder}",
    ]
    grid = ["extractor.epochs=1", "tune.grid.extractor.batch_size=[32,64]", "resources.cpus=1"]
    result = run("tune", *job, *grid, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Training the detector") == 1
    model = docevent.load(tmp_path / "runs" / "detect-tune" / "model")
    (event, *_) = model.predict(["Dockers went on strike."])[0].events
    assert (event.type, event.trigger, event.arguments is None) == ("Strike", None, False)
    assert run("report", "runs/detect-tune", "page.html", cwd=tmp_path).returncode == 0
    assert "trial-2" in (tmp_path / "page.html").read_text()
