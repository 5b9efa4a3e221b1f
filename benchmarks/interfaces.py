"""The pipeline as users call it: in Python, by the command, at the endpoint, as a submitted job."""

import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from threading import Thread
from urllib.request import ProxyHandler, Request, build_opener

import docevent
from benchmarks.measuring import timed
from docevent import Document
from tests.cluster.nodes import Cluster, free_port

FEW, MANY, CLIENTS = 3, 100, 16
COMMAND = [sys.executable, "-m", "docevent"]
LOAD = """
import sys
from transformers import AutoModel, AutoTokenizer
for stage in ("detector", "extractor"):
    for kind in (AutoTokenizer, AutoModel):
        kind.from_pretrained(f"{sys.argv[1]}/{stage}/encoder")
"""

_call = partial(subprocess.run, check=True, capture_output=True)


def start(inputs):
    model, times = inputs.model("casie"), []
    with tempfile.TemporaryDirectory() as folder:
        docevent.write(
            inputs.documents("casie", FEW / inputs.scale), source := f"{folder}/in.jsonl"
        )
        for turn in range(3):
            ours = [*COMMAND, "predict", model, source, f"{folder}/{turn}.jsonl"]
            times.append([timed(_call, c)[0] for c in (ours, [sys.executable, "-c", LOAD, model])])
    ours, theirs = map(median, zip(*times, strict=True))
    print(f"\n`predict` on {FEW} articles: {ours:.1f} s. transformers only loads: {theirs:.1f} s")


def run(inputs):
    sizes = [inputs.documents("casie", count) for count in (FEW / inputs.scale, MANY)]
    print(f"\nSeconds for {len(sizes[0])} and for {len(sizes[1]):,} articles")
    for interface in (_python, _command, _endpoint, _submitted):
        with tempfile.TemporaryDirectory() as folder, interface(inputs.model("casie")) as predict:
            times = []
            for number, documents in enumerate(sizes):
                source, output = (f"{folder}/{name}{number}.jsonl" for name in ("in", "out"))
                docevent.write([Document(each.id, each.text) for each in documents], source)
                times.append(timed(predict, source, output)[0])
        print(f"  {interface.__doc__:58}{times[0]:7.1f}{times[1]:7.1f}", flush=True)


@contextmanager
def _python(location):
    """Python, once the model is loaded"""
    model = docevent.load(location)
    yield lambda source, output: docevent.write(model.predict(docevent.read(source)), output)


@contextmanager
def _command(model):
    """The command"""
    yield lambda *files: _call([*COMMAND, "predict", model, *files])


@contextmanager
def _endpoint(model):
    """The endpoint, once it is up, an article in each request"""
    port, opener = free_port(), build_opener(ProxyHandler({}))

    def post(document):
        body = json.dumps({"documents": [document.text]}).encode()
        headers = {"Content-Type": "application/json"}
        return opener.open(Request(f"http://127.0.0.1:{port}/predict", body, headers)).read()

    command = [*COMMAND, "serve", model, f"--port={port}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert any(line.startswith("Serving") for line in server.stderr)
            Thread(target=server.stderr.read, daemon=True).start()  # or a full pipe would stop it
            with ThreadPoolExecutor(CLIENTS) as pool:
                yield lambda source, _: list(pool.map(post, docevent.read(source)))
        finally:
            server.terminate()


@contextmanager
def _submitted(model):
    """A job, on a cluster of two one-core nodes that is up"""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as state:
        cluster = Cluster(Path(state, "home"), state)
        try:
            cluster.grow_to(2)
            yield lambda *files: cluster.submit("predict", model, *files).finish()
        finally:
            cluster.stop()
