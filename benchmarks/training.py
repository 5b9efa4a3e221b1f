"""One epoch in batches of 8, every layer trained, with neither a checkpoint nor a dev score."""

import tempfile
from contextlib import suppress
from functools import partial
from statistics import fmean

import transformers

from benchmarks.measuring import DEVICE, ON_CPU, ratio, share_of_peak, timed
from docevent.models.arguments.learner import ExtractorLearner
from docevent.models.arguments.training_set import TrainingSet
from docevent.models.detection.learner import EncoderLearner, EncoderLessons
from docevent.models.detection.lessons import Lessons
from docevent.models.devices import has_bf16
from docevent.ontology import infer_ontology
from docevent.settings import ClassifierSettings, T5Settings
from docevent.training import loop

EVENTS, STORIES = 96, 48
TRAINERS = {"epochs": 1, "batch_size": 8, "learning_rate": 5e-5, "schedule": "linear", "warmup": 0}


class _Finished(Exception):
    pass


def run(inputs):
    documents = inputs.documents("rams", EVENTS, "train")
    settings = T5Settings(model="google-t5/t5-small", demonstrations="none", **TRAINERS)
    data = TrainingSet.build(
        settings, infer_ontology(documents), documents, documents[:1], [], None
    )
    rows = [{"input_ids": list(each.ids), "labels": list(each.target)} for each in data.examples]
    make = partial(ExtractorLearner, data, settings, None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(settings.model)
    _compare("T5-small", make, settings, rows, transformers.DataCollatorForSeq2Seq(tokenizer))

    documents = inputs.documents("reuters", STORIES, "train")
    settings = ClassifierSettings(
        model="FacebookAI/roberta-base", truncate=True, window=256, **TRAINERS
    )
    data = EncoderLessons.of(Lessons.of(documents, documents[:1], settings), settings)
    rows = [{"input_ids": e.windows[0], "labels": int(e.labels.argmax())} for e in data.examples]
    make = partial(EncoderLearner, data, settings, None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(settings.model)
    _compare("RoBERTa-base", make, settings, rows, transformers.DataCollatorWithPadding(tokenizer))


def _compare(title, make_learner, settings, rows, collator):
    print(f"\nA training epoch of {title}, examples: {len(rows):,}", flush=True)
    times = {}
    learner = make_learner()
    times["docevent"], loss = timed(_epoch, learner, settings)
    share = share_of_peak(partial(_epoch, learner, settings), times["docevent"])
    print(f"  {'docevent':28}{len(rows) / times['docevent']:9.2f}/s  {share:34}loss {loss:.2f}")

    del learner
    tuned = {"bf16": True, "use_cpu": ON_CPU, "train_sampling_strategy": "group_by_length"}
    peers = {"Trainer": {}} | ({"Trainer, bf16, by length": tuned} if has_bf16(DEVICE) else {})
    for name, options in peers.items():
        with tempfile.TemporaryDirectory() as folder:
            options |= {"save_strategy": "no", "disable_tqdm": True, "num_train_epochs": 1}
            model = next(make_learner().network.children())
            trainer = transformers.Trainer(
                model, transformers.TrainingArguments(folder, **options), collator, rows
            )
            trainer.remove_callback(transformers.PrinterCallback)
            times[name], result = timed(trainer.train)
        rate, loss = len(rows) / times[name], result.training_loss
        print(f"  {name:28}{rate:9.2f}/s  {ratio(times):34}loss {loss:.2f}", flush=True)


def _epoch(learner, settings):
    losses = []

    def on_step(step):
        losses.append(step.loss)
        if step.number == step.total:
            raise _Finished

    with suppress(_Finished):
        loop.fit(lambda _: learner, settings, 0, None, on_step, print)
    return fmean(losses)
