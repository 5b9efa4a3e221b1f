"""How `predict` and the retrieval index grow, and what Ray Data costs beside a bare loop.

    python benchmarks/scale.py predict MODEL ARTICLES 100000 1000000
    python benchmarks/scale.py index ARTICLES 10000 100000

ARTICLES is a file of records, repeated up to each size.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

import docevent
from docevent.distributed import session
from docevent.models.arguments.articles import Articles
from docevent.models.arguments.index import Index, Query

# What a user would write: the same model and files, with no Ray, shards or resumption.
BARE_LOOP = """
import sys, docevent
from docevent.formats import Stream
model, source, output = sys.argv[1:]
docevent.write(docevent.load(model).stream(Stream(source, "records")), output)
"""


def measured(command: list[str], **environment: str) -> str:
    """The seconds, and the peak of the process's own memory: not what it shares with Ray."""
    start, peak = time.perf_counter(), 0
    options = {"env": os.environ | environment, "stderr": subprocess.DEVNULL}
    with psutil.Popen([sys.executable, *command], **options) as process:
        while process.poll() is None:
            memory = process.memory_info()
            peak = max(peak, memory.rss - memory.shared)
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"This failed: {command}")
    return f"{time.perf_counter() - start:.1f} s, {peak / 2**20:.0f} MB"


def predict(model: str, articles: str, sizes: list[int]) -> None:
    documents = docevent.read(articles)
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            source, output = f"{folder}/in.jsonl", f"{folder}/out.jsonl"
            copies = enumerate(islice(cycle(documents), size))
            docevent.write((replace(d, id=str(number)) for number, d in copies), source)
            command = ["-m", "docevent", "predict", model, source, output]
            figures = {
                "bare loop": measured(["-c", BARE_LOOP, model, source, output]),
                "in process": measured(command),
            }
            with session.connected():
                import ray

                address = ray.get_runtime_context().gcs_address
                figures["Ray Data"] = measured(command, RAY_ADDRESS=address)
            megabytes = Path(source).stat().st_size / 2**20
        print(f"{size:,} documents ({megabytes:.0f} MB): {json.dumps(figures)}", flush=True)


def index(articles: str, sizes: list[int]) -> None:
    """Random vectors stand in for S-BERT's, whose time is in proportion to the examples."""
    documents = docevent.read(articles)
    generator = np.random.default_rng(0)
    for size in sizes:
        # Shuffled words make each copy an article of its own.
        texts = (" ".join(generator.permutation(d.text.split())) for d in cycle(documents))
        train = [docevent.Document(str(n), text) for n, text in enumerate(islice(texts, size))]
        vectors = generator.standard_normal((size, 384), np.float32)
        start = time.perf_counter()
        built = Index([[0]] * size, np.arange(size, dtype=np.int32), Articles.of(train), vectors)
        middle = time.perf_counter()
        queries = [Query(document.id, document) for document in train]
        built.search(queries, 20, lambda ids, v=vectors: v[list(map(int, ids))])
        seconds = (
            f"built in {middle - start:.1f} s, searched in {time.perf_counter() - middle:.1f} s"
        )
        arrays = vectors, built.articles.hashes, built.articles.owners
        print(f"{size:,} examples: {seconds}, {sum(a.nbytes for a in arrays) / 2**20:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for function, names in ((predict, ["model", "articles"]), (index, ["articles"])):
        command = commands.add_parser(function.__name__)
        for name in names:
            command.add_argument(name)
        command.add_argument("sizes", type=int, nargs="+")
        command.set_defaults(function=function)
    arguments = vars(parser.parse_args())
    arguments.pop("function")(**arguments)


if __name__ == "__main__":
    main()
