"""Every ratio of docs/performance.md, from one run."""

import argparse
from pathlib import Path

import torch

from benchmarks import encoders, interfaces, memory, precision, summaries, svm, t5, training
from benchmarks.measuring import DEVICE, Inputs, peak_rates

ROWS = {
    "summaries": summaries.run,
    "t5": t5.run,
    "detection": encoders.detection,
    "pipeline": encoders.pipeline,
    "precision": precision.run,
    "index": encoders.index,
    "training": training.run,
    "svm": svm.run,
    "start": interfaces.start,
    "interfaces": interfaces.run,
    "memory": memory.run,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("data", type=Path, help="holds casie/, rams/ and reuters/")
parser.add_argument("runs", type=Path, help="holds the runs that docs/performance.md names")
parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
parser.add_argument("--scale", type=float, help="times the inputs; default 1, or 20 on a GPU")
arguments = parser.parse_args()

scale = arguments.scale or (20 if DEVICE.type == "cuda" else 1)
rates = ", ".join(f"{kind} {rate / 1e9:,.0f}" for kind, rate in peak_rates().items())
print(f"{DEVICE}, {torch.get_num_threads()} threads. Billions of operations a second: {rates}")
for row in arguments.rows:
    ROWS[row](Inputs(arguments.data.resolve(), arguments.runs.resolve(), scale))
