"""Whole runs of the detectors and of `augment`, on one Ray."""

import re
import runpy
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from typer.testing import CliRunner

import docevent
from docevent import Document, storage
from docevent.cli.commands import app
from docevent.distributed import session
from docevent.job import load_job
from docevent.models.summarizer import Summarizer
from docevent.records import event_types, titled_text
from tests.making import labelled, story


@pytest.fixture(scope="module", autouse=True)
def _ray():
    with session.connected():
        yield


@pytest.fixture
def small_bart(tiny_bart, tmp_path):
    options = {"model": tiny_bart, "min_length": 5, "max_length": 20, "store": tmp_path / "store"}
    return [f"augment.{key}={value}" for key, value in options.items()]


def file_of(folder, documents):
    docevent.write(documents, folder / "train.jsonl")
    return f"data.train={folder / 'train.jsonl'}"


def test_augment_summarizes_rare_types_once_and_train_reuses_that(
    sample, small_bart, tmp_path, capsys
):
    texts = [document.text for document in sample["train"]]
    rare = [
        replace(story(f"Men raided Varna. {texts[0]}", "raided", "a", "Rare"), title="Raid"),
        labelled("long", " ".join(texts[:60]), "Rare"),
        labelled("short", "Men raided Varna.", "Rare"),
        labelled("empty", " ", "Rare"),
    ]
    common = [labelled(str(n), texts[n], "Common") for n in range(1, 6)]
    overrides = [file_of(tmp_path, rare + common), "augment.below=5", *small_bart]
    overrides += ["augment.shortest_input=20", f"output={tmp_path / 'run'}"]

    summaries = docevent.augment("detect-svm", *overrides, "resources.cpus=1")
    assert summaries == docevent.read(tmp_path / "run" / "summaries.jsonl")
    assert [(s.source_id, s.title) for s in summaries] == [("a", "Raid")] * 3 + [("long", None)] * 3
    assert {summary.events[0].trigger for summary in summaries} == {None}
    assert set(map(event_types, summaries)) == {frozenset(["Rare"])}
    here = Summarizer(load_job("detect-svm", overrides).augment)(list(map(titled_text, rare[:2])))
    assert [summary.text for summary in summaries] == here[0] + here[1]
    assert capsys.readouterr().err.splitlines()[-5:] == [
        "4 training documents are of types with under 5.",
        "1 of them are empty, and are not summarized.",
        "1 of them are summarized from their first 1,024 tokens.",
        "1 of them have under 20 tokens, and are not summarized.",
        "Summarizing 2 texts",
    ]

    docevent.train("detect-svm", *overrides, "detector.min_df=1", "augment.below=5")
    printed = capsys.readouterr().err
    assert "already have stored summaries" in printed
    assert "Summarizing" not in printed


def test_folds_cannot_learn_random_labels_from_summaries_that_give_them_away(tmp_path):
    generator = Random(0)
    sources = [labelled(str(n), f"story{n} news", generator.choice("AB")) for n in range(200)]
    summaries = [replace(d, id=f"s{d.id}", text=f"story{d.id}", source_id=d.id) for d in sources]
    scores = docevent.train(
        "detect-svm",
        file_of(tmp_path, sources + summaries),
        "detector.min_df=1",
        "detector.folds=5",
        f"output={tmp_path / 'run'}",
    )
    folds = scores["cross_validation"]
    assert len(folds["folds"]) == 5
    assert folds["mean"] < 0.6  # a leak gives 1
    assert scores["dev"]["detection"]["f1"] < 0.6
    assert sum(row["gold"] for row in folds["detection_by_type"].values()) == 180  # less dev


def test_an_encoder_trains_on_two_workers_and_in_folds(tiny_encoder, tmp_path):
    rows = {"flood": "Flood", "strike": "Strike"}
    train = [labelled(f"{w}{n}", f"{w} {n}", name) for w, name in rows.items() for n in range(20)]
    training = {"model": tiny_encoder, "epochs": 3, "batch_size": 4, "learning_rate": 1e-2}
    scores = docevent.train(
        "detect-roberta",
        file_of(tmp_path, train),
        *(f"detector.{key}={value}" for key, value in (training | {"folds": 2}).items()),
        "resources.workers=2",
        "resources.gpu=false",
        f"output={tmp_path / 'run'}",
    )
    assert scores["dev"]["detection"]["f1"] == 1
    assert min(scores["cross_validation"]["folds"]) > 0.8
    suffixes = {file.rpartition(".")[2] for file in storage.files(tmp_path / "run" / "model")}
    assert suffixes == {"json", "md", "safetensors"}


def test_tune_picks_the_detector_with_the_best_dev_macro_f1(tmp_path, capsys):
    grid = "tune.grid.detector.max_df=[0.02,1]"
    summary = docevent.tune("detect", "data.corpus=sample", grid, f"output={tmp_path}")
    worse, better = summary["trials"]
    assert (summary["best"], worse["chosen"], worse["test"]) == ("trial-2", False, None)
    exported = storage.read_json(tmp_path / "metrics.json")
    assert worse["dev"] < better["dev"] == pytest.approx(exported["dev"]["detection"]["f1"])
    assert summary["test"][0]["detection"]["mean"] == exported["test"]["detection"]["f1"]
    assert capsys.readouterr().err.count("Embedding") == 1

    model = docevent.load((tmp_path / "model").rename(tmp_path / "moved"))
    (document,) = model.predict([Document("a", "Dockers in Genoa walked out on strike over pay.")])
    assert event_types(document) == {"Strike"}


def test_arms_are_compared_on_test_and_drawn(tmp_path):
    arms = "tune.arms={few words: {detector.min_df: 60}, all words: {detector.folds: 2}}"
    command = ["tune", "detect-svm", "data.corpus=sample", arms, f"output={tmp_path}"]
    printed = CliRunner().invoke(app, command, catch_exceptions=False).output
    worse, better = storage.read_json(tmp_path / "tune.json")["test"]
    gain, (low, high) = better["gain"]["mean"], better["gain"]["interval"]
    assert gain == better["detection"]["mean"] - worse["detection"]["mean"]
    assert 0 < low < gain < high
    assert re.search(rf"all words .* \+{100 * gain:.1f} \(", printed)

    (panel,) = runpy.run_path(Path(__file__).parents[2] / "docs/plot.py")["plot"]([tmp_path]).axes
    drawn = list(panel.lines[0].get_ydata())
    assert drawn == [100 * each["detection"]["mean"] for each in (worse, better)]
