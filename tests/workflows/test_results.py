from dataclasses import replace

import docevent
from docevent import Document, storage
from docevent.ontology import Corpus, infer_ontology
from docevent.settings import DataSettings, Job, SpanSettings, TriggerSettings
from docevent.workflows.results import finish
from docevent.workflows.run import running
from docevent.workflows.splits import load_splits
from tests.making import fit_selector, span, story

TEXT = "Rebels struck at dawn. The Red Front said so."


def test_events_with_no_trigger_are_also_scored_on_any_mention(tiny_encoder, tmp_path):
    taught, gold = story(TEXT, None, attacker="Rebels"), story(TEXT, None, attacker="Red Front")
    (event,) = gold.events
    argument = replace(event.arguments[0], mentions=(span(TEXT, "Rebels"),))
    docevent.write(
        [replace(gold, events=(replace(event, arguments=(argument,)),))], tmp_path / "dev.jsonl"
    )
    docevent.write([taught], tmp_path / "train.jsonl")
    job = Job(
        data=DataSettings(str(tmp_path / "train.jsonl"), str(tmp_path / "dev.jsonl")),
        extractor=SpanSettings(model=tiny_encoder, epochs=1, batch_size=1, learning_rate=2e-3),
    )
    splits = load_splits(job)
    train, dev = (Corpus(splits.ontology, [taught] * count) for count in (60, 1))
    fit_selector(job.extractor, train, dev)[0].save(tmp_path / "weights/extractor")
    with running(str(tmp_path)) as run:
        finish(run, job, splits, str(tmp_path / "weights"), run.output)
    scores = storage.read_json(tmp_path / "metrics.json")
    assert [each["dev"]["arg_c"]["f1"] for each in (scores, scores["any_mention"])] == [0, 1]


def test_a_background_keeps_a_look_alike_from_the_trigger_detector(tiny_encoder, tmp_path):
    breach = story("Hackers stole passwords from a server.", "stole", type="Breach")
    files = {"train": [breach], "background": [Document("b", "A museum shows gold paintings.")]}
    for name, documents in files.items():
        docevent.write(documents, tmp_path / f"{name}.jsonl")
    train, background = (str(tmp_path / f"{name}.jsonl") for name in files)
    detector = TriggerSettings(model=tiny_encoder, epochs=1, batch_size=1, learning_rate=2e-3)
    corpora = (Corpus(infer_ontology([breach]), [breach] * count) for count in (60, 1))
    fit_selector(detector, *corpora)[0].save(tmp_path / "weights/detector")

    def events(**more):
        job = Job(data=DataSettings(train, train, **more), detector=detector)
        with running(str(tmp_path)) as run:
            finish(run, job, load_splits(job), str(tmp_path / "weights"), run.output)
        model = docevent.load(tmp_path / "model").with_threshold(0)
        texts = ["Thieves stole gold paintings, a museum says.", breach.text]
        return [bool(document.events) for document in model.predict(texts)]

    assert (events(), events(background=background)) == ([True, True], [False, True])
