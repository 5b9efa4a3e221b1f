"""Draws finished grids, a panel each: `python docs/plot.py OUTPUT.png RUN...`."""

import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from docevent import storage
from docevent.metrics import NAMES

_MARKERS = "osD^v<>"
_APART = 0.07  # series, so that their intervals do not hide each other


def plot(runs: list[str]) -> Figure:
    figure = Figure(figsize=(5 * len(runs), 3.4), dpi=120, layout="constrained")
    for panel, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
        _draw(panel, storage.read_json(f"{run}/tune.json"))
        panel.set_title(Path(run).name.split("+")[0])
    return figure


def _draw(panel: Axes, grid: dict[str, Any]) -> None:
    """The first compared axis runs along the bottom, and any others make the series."""
    axis, *others = grid["test"][0]["values"]
    places = list(dict.fromkeys(row["values"][axis] for row in grid["test"]))
    series = defaultdict(list)
    for row in grid["test"]:
        series[", ".join(str(row["values"][each]) for each in others)].append(row)
    is_numeric = not isinstance(places[0], str)
    for number, (name, rows) in enumerate(series.items()):
        shift = _APART * (number - (len(series) - 1) / 2)
        x = [places.index(row["values"][axis]) + shift for row in rows]
        style = {"color": f"C{number}", "linewidth": 1}
        means = [100 * row[grid["metric"]]["mean"] for row in rows]
        marker = _MARKERS[number % len(_MARKERS)]
        panel.plot(x, means, marker + "-" * is_numeric, label=name, **style)
        panel.vlines(x, *([100 * row["interval"][end] for row in rows] for end in (0, 1)), **style)
    panel.set_xticks(range(len(places)), [str(each).replace("-", "\n") for each in places], size=8)
    panel.set(xlabel=axis, ylabel=f"Test {NAMES[grid['metric']]}, with 95% intervals")
    panel.grid(axis="y", alpha=0.3)
    panel.spines[["top", "right"]].set_visible(False)
    if others:
        panel.legend(frameon=False)


if __name__ == "__main__":
    plot(sys.argv[2:]).savefig(sys.argv[1])
