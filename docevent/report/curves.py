"""A training curve as the points of an SVG line."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import batched
from statistics import fmean
from typing import Self

WIDTH, HEIGHT = 300, 120
_MOST_POINTS = 100


@dataclass(frozen=True)
class Curve:
    title: str
    points: list[tuple[float, float]]  # within WIDTH and HEIGHT, from the top left
    top: float  # the value at the upper edge; the lower is 0
    steps: int

    @classmethod
    def of(cls, title: str, by_step: Mapping[int, float]) -> Self:
        """A long run is averaged in stretches, which also smooths it."""
        steps = sorted(by_step)
        stretches = batched(steps, math.ceil(len(steps) / _MOST_POINTS))
        means = {each[-1]: fmean(by_step[step] for step in each) for each in stretches}
        top = max(means.values()) or 1.0
        points = [
            (round(WIDTH * step / steps[-1], 1), round(HEIGHT * (1 - mean / top), 1))
            for step, mean in means.items()
        ]
        return cls(title, points, top, steps[-1])
