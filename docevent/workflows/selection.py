"""The first paper's protocol: each seed's best trial on dev, then the mean and spread on test."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from docevent.metrics.intervals import interval

type Point = Mapping[str, Any]  # a trial's value on each axis


@dataclass(frozen=True)
class Tested:
    """A chosen trial's results on test."""

    scores: Mapping[str, float]
    resampled: np.ndarray  # of the score that trials are compared by


def winners(
    points: Mapping[str, Point], dev: Mapping[str, float], compare: Sequence[str]
) -> list[str]:
    """Of the trials in `dev`, the best for each seed and each value of the compared axes."""
    groups = _grouped([name for name in points if name in dev], points, ["seed", *compare])
    return [max(names, key=dev.__getitem__) for names in groups.values()]


def summaries(
    points: Mapping[str, Point], tested: Mapping[str, Tested], compare: Sequence[str], metric: str
) -> list[dict[str, Any]]:
    """For each value of the compared axes, each score's mean and sample deviation over seeds.

    `gain` is over the first value of the last of those axes, where the others are the same.
    """
    rows = []
    firsts: dict[tuple[Any, ...], list[Tested]] = {}
    for compared, names in _grouped(points, points, compare).items():
        seeds = [tested[name] for name in names if name in tested]
        first = firsts.setdefault(compared[:-1], seeds)
        if not seeds:  # all of them failed
            continue
        row: dict[str, Any] = {
            "values": dict(zip(compare, compared, strict=True)),
            "seeds": len(seeds),
        }
        for key in seeds[0].scores:
            if all(key in each.scores for each in seeds):
                row[key] = spread([each.scores[key] for each in seeds])
        row["interval"] = interval(_resampled(seeds))
        if first and first is not seeds:
            gain = row[metric]["mean"] - fmean(each.scores[metric] for each in first)
            row["gain"] = {
                "mean": gain,
                "interval": interval(_resampled(seeds) - _resampled(first)),
            }
        rows.append(row)
    return rows


def spread(scores: Sequence[float]) -> dict[str, float | None]:
    return {"mean": fmean(scores), "std": stdev(scores) if len(scores) > 1 else None}


def _resampled(seeds: Sequence[Tested]) -> np.ndarray:
    return np.mean([each.resampled for each in seeds], 0)


def _grouped(
    names: Iterable[str], points: Mapping[str, Point], axes: Sequence[str]
) -> dict[tuple[Any, ...], list[str]]:
    groups: dict[tuple[Any, ...], list[str]] = {}
    for name in names:
        groups.setdefault(tuple(points[name].get(axis) for axis in axes), []).append(name)
    return groups
