from dataclasses import replace

import docevent
from docevent import storage
from docevent.ontology import Corpus
from docevent.settings import DataSettings, Job, SpanSettings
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
