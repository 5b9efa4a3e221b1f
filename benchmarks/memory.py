"""The peak memory of whole commands, with all that they start, at one size and at ten times it."""

import subprocess
import tempfile
import time
from contextlib import suppress

import psutil

import docevent
from benchmarks import svm
from benchmarks.interfaces import COMMAND
from docevent import Document


def run(inputs):
    print("\nPeak memory in MB, at one size and at ten times it")
    for work in (_articles, _long_article, _summaries, _t5_training, _folds):
        peaks = []
        for times in (1, 10):
            with tempfile.TemporaryDirectory() as folder:
                peaks.append(_peak([*COMMAND, *work(inputs, times, folder)]))
        print(f"  {work.__doc__:58}{peaks[0]:7,.0f}{peaks[1]:7,.0f}", flush=True)


def _articles(inputs, times, folder):
    """predict, 10 articles"""
    docevent.write(inputs.documents("casie", 10 * times), f"{folder}/in.jsonl")
    return "predict", inputs.model("casie"), f"{folder}/in.jsonl", f"{folder}/out.jsonl"


def _long_article(inputs, times, folder):
    """predict, one text as long as 5 articles"""
    text = "\n".join(each.text for each in inputs.documents("casie", 5 * times))
    docevent.write([Document("long", text)], f"{folder}/in.jsonl")
    return "predict", inputs.model("casie"), f"{folder}/in.jsonl", f"{folder}/out.jsonl"


def _summaries(inputs, times, folder):
    """augment, 8 stories"""
    docevent.write(inputs.documents("reuters", 8 * times), f"{folder}/in.jsonl")
    places = f"data.train={folder}/in.jsonl", f"augment.store={folder}/store"
    return "augment", "detect-svm", *places, "augment.shortest_input=1", f"output={folder}/run"


def _t5_training(inputs, times, folder):
    """train, T5-small on 32 events"""
    for split, count in (("train", 32 * times), ("dev", 8)):
        docevent.write(inputs.documents("rams", count, split), f"{folder}/{split}.jsonl")
    data = (f"data.{split}={folder}/{split}.jsonl" for split in ("train", "dev"))
    return "train", "rams-small", *data, "extractor.epochs=1", f"output={folder}/run"


def _folds(inputs, times, folder):
    """train, the 5-fold SVM on 2,200 articles"""
    count = round(svm.ARTICLES * min(inputs.scale, 1)) * times // 10
    return "train", "detect-svm", *svm.overrides(inputs, count, folder)


def _peak(command):
    """Shared pages count once."""
    with tempfile.TemporaryFile("w+") as log:
        root, peak = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log), 0
        while root.poll() is None:
            with suppress(psutil.Error):
                processes = root, *root.children(recursive=True)
                peak = max(peak, sum(each.memory_full_info().pss for each in processes))
            time.sleep(0.5)
        log.seek(0)
        assert root.returncode == 0, log.read()
    return peak / 2**20
