"""Timing two sides alike, and how near ours comes to what the machine can do."""

import math
import os
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import torch
from torch.utils.flop_counter import FlopCounterMode

import docevent
from docevent.models import folder
from docevent.models.cpu.int8 import Int8Linear, supports_int8
from docevent.models.devices import default_device, fastest_float

DEVICE = default_device()
ON_CPU = DEVICE.type == "cpu"


@dataclass(frozen=True)
class Inputs:
    data: Path
    runs: Path
    scale: float

    def documents(self, corpus, count, split="test"):
        """About `count` times the scale, spread over the split, which is repeated if it must be."""
        name, format = ("jsonlines", "rams") if corpus == "rams" else ("jsonl", "records")
        every = docevent.read(self.data / corpus / f"{split}.{name}", format)
        count = math.ceil(count * self.scale)
        return [replace(every[n * len(every) // count], id=str(n)) for n in range(count)]

    def model(self, run):
        return self.runs / run / "model"


def in_fp32(location, given_events=False):
    """The model on transformers' own layers, at transformers' default precision."""
    manifest = folder.read_manifest(location)
    for stage in filter(None, map(manifest["job"].get, ("detector", "extractor"))):
        stage["precision"] = "fp32"
    with patch.object(folder, "read_manifest", return_value=manifest):
        return folder.load(location, given_events)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    if not ON_CPU:
        torch.cuda.synchronize()
    return time.perf_counter() - start, result


def compare(title, items, sides, quality, measure=None):
    """Print each side's rate and `quality(results)`. The first side is docevent's."""
    print(f"\n{title}: {len(items):,}", flush=True)
    times = {}
    for name, side in sides.items():
        times[name], results, share = (measure or _measured)(side, items, is_ours=not times)
        note = share or ratio(times)
        print(
            f"  {name:28}{len(items) / times[name]:9.2f}/s  {note:34}{quality(results)}", flush=True
        )
    return times


def compare_apart(title, items, makers, quality, our_environment=()):
    """Each side is made and timed in a process of its own.

    Once CTranslate2 and PyTorch have both started their threads in one, each runs slower.
    """

    def measure(make, items, is_ours):
        environment = patch.dict(os.environ, our_environment if is_ours else ())
        with environment, ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(_made_and_measured, make, items, is_ours).result()

    return compare(title, items, makers, quality, measure)


def _made_and_measured(make, items, is_ours):
    torch.manual_seed(0)
    return _measured(make(), items, is_ours)


def _measured(side, items, is_ours):
    side(items[:1])  # to warm up
    seconds, results = timed(side, items)
    return seconds, results, is_ours and share_of_peak(partial(side, items), seconds)


def ratio(times):
    ours, *_, latest = times.values()
    return f"docevent is {latest / ours:.2f}x as fast"


def share_of_peak(work, seconds):
    """Runs `work` again, to count its matrix products and the least time that they could take."""

    def operations(inputs, *_, out_shape, **__):
        return 2 * math.prod(out_shape) * inputs[-1]

    int8 = torch.ops.onednn.qlinear_pointwise if supports_int8(DEVICE) else None
    with FlopCounterMode(display=False, custom_mapping={int8: operations}) as counter:
        work()
    counts = counter.get_flop_counts()["Global"]
    least = sum(n / peak_rates()["int8" if op is int8 else "float"] for op, n in counts.items())
    return f"{sum(counts.values()) / 1e9:,.0f} GOP, {least / seconds:.0%} of the peak"


@cache
def peak_rates():
    """The best of several large matrix products, in operations a second."""
    size = 2048 if ON_CPU else 8192
    matrix = torch.randn(size, size, device=DEVICE, dtype=fastest_float(DEVICE))
    products = {"float": partial(torch.nn.functional.linear, matrix, matrix)}
    if supports_int8(DEVICE):
        integers = matrix.to(torch.int8)
        products["int8"] = partial(Int8Linear(matrix)._product, integers, torch.ones(1), 0)
    return {
        kind: 2 * size**3 / min(timed(product)[0] for _ in range(10))
        for kind, product in products.items()
    }


def f1(gold, *names):
    def quality(found):
        scores = docevent.evaluate(gold, found)
        return ", ".join(f"{name} {100 * scores[name]['f1']:.2f}" for name in names)

    return quality
