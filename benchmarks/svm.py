"""The second paper's SVM on a corpus of DocEE's size: 5 folds, and a last model on all of it."""

import random
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import docevent
from benchmarks.measuring import ratio, timed
from docevent import Document, Event
from docevent.settings import Job
from docevent.workflows.partition import folds

ARTICLES, PHRASES, WORDS = 22_000, 20, 8
ON_TOPIC = 0.2  # of the phrases, so that the classes are not told apart without error


def corpus(inputs, count):
    """Articles made of phrases of Reuters stories, a few of them from the article's own class."""
    stories, by_type = docevent.read(inputs.data / "reuters/train.jsonl"), defaultdict(list)
    for story in stories:
        by_type[story.events[0].type].append(story)
    generator = random.Random(0)

    def phrase(name):
        source = by_type[name] if generator.random() < ON_TOPIC else stories
        words = generator.choice(source).text.split()
        start = generator.randrange(max(1, len(words) - WORDS))
        return " ".join(words[start : start + WORDS])

    return [
        Document(str(n), " ".join(phrase(name) for _ in range(PHRASES)), events=(Event(name),))
        for n, name in enumerate(generator.choices(list(by_type), k=count))
    ]


def overrides(inputs, count, folder):
    documents = corpus(inputs, count + 100)
    for split, own in (("train", documents[:count]), ("dev", documents[count:])):
        docevent.write(own, f"{folder}/{split}.jsonl")
        yield f"data.{split}={folder}/{split}.jsonl"
    yield from ("detector.folds=5", f"output={folder}/run")


def run(inputs):
    count, times = round(ARTICLES * min(inputs.scale, 1)), {}
    with tempfile.TemporaryDirectory() as folder:
        job = ["detect-svm", *overrides(inputs, count, folder)]
        times["docevent"], scores = timed(docevent.train, *job)
        documents = docevent.read(Path(folder, "train.jsonl"))
    times["scikit-learn"], theirs = timed(_plain, documents, folds(documents, 5, Job().seed))
    print(f"\n5-fold SVM, articles: {count:,}")
    sides = {"docevent": scores["cross_validation"]["folds"], "scikit-learn": theirs}
    for name, f1 in sides.items():
        note, each = ratio(times) * (name != "docevent"), " ".join(f"{100 * f:.3f}" for f in f1)
        print(f"  {name:28}{times[name]:9.1f} s  {note:34}macro-F1 {each}", flush=True)


def _plain(documents, parts):
    def fitted(train):
        model = make_pipeline(
            TfidfVectorizer(ngram_range=(1, 3), min_df=3, max_df=0.9), LinearSVC()
        )
        with warnings.catch_warnings(action="ignore"):
            return model.fit([d.text for d in train], [d.events[0].type for d in train])

    def macro_f1(model, held_out):
        found = model.predict([d.text for d in held_out])
        return f1_score([d.events[0].type for d in held_out], found, average="macro")

    fitted(documents)
    return [macro_f1(fitted(train), held_out) for train, held_out in parts]
