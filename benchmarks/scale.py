"""How `predict` and the retrieval index grow, and what Ray Data costs beside a bare loop.

    python -m benchmarks.scale predict MODEL ARTICLES 100000 1000000
    python -m benchmarks.scale index ARTICLES 10000 100000

ARTICLES is a file of records, repeated up to each size.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice

import numpy as np
import psutil
import ray

import docevent
from docevent.distributed import session
from docevent.models.arguments.articles import Articles
from docevent.models.arguments.index import Index, Query
from docevent.models.folder import read_manifest, resources_for, stages_of

# What a user would write: the same model and files, with no Ray, shards or resumption.
BARE_LOOP = """
import sys, docevent
from docevent.formats import Stream
model, source, output = sys.argv[1:]
docevent.write(docevent.load(model).stream(Stream(source, "records")), output)
"""


def measured(commands: list[list[str]], **environment: str) -> str:
    """The seconds until all have ended, and the first's peak memory, less what Ray shares."""
    start, peak = time.perf_counter(), 0
    options = {"env": os.environ | environment, "stderr": subprocess.DEVNULL}
    processes = [psutil.Popen([sys.executable, *command], **options) for command in commands]
    while processes[0].poll() is None:
        memory = processes[0].memory_info()
        peak = max(peak, memory.rss - memory.shared)
        time.sleep(0.1)
    if any(process.wait() for process in processes):
        sys.exit(f"This failed: {commands}")
    return f"{time.perf_counter() - start:.1f} s, {peak / 2**20:.0f} MB"


def predict(model: str, articles: str, sizes: list[int]) -> None:
    documents = docevent.read(articles)
    # An SVM on terms alone uses one core, so it takes a loop on each to use the same cores as Ray.
    loops = os.cpu_count() if resources_for(stages_of(read_manifest(model), False)).cpus == 1 else 1
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            files = [f"{folder}/in/{loop}.jsonl" for loop in range(loops)]
            for file in files:
                docevent.write(islice(cycle(documents), size // loops), file)
            command = ["-m", "docevent", "predict", model, f"{folder}/in", f"{folder}/out.jsonl"]
            bare = measured(
                [["-c", BARE_LOOP, model, file, file.replace("/in/", "/bare/")] for file in files]
            )
            with session.connected():
                by_ray = measured([command], RAY_ADDRESS=ray.get_runtime_context().gcs_address)
        print(f"{size:,} documents: {loops} bare loops {bare}; Ray Data {by_ray}", flush=True)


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
