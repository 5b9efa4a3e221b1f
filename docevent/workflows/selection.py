"""The first paper's protocol: each seed's best trial on dev, then the mean and spread on test."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

Point = Mapping[str, Any]  # a trial's value on each axis


def winners(
    points: Mapping[str, Point], dev: Mapping[str, float], compare: Sequence[str]
) -> list[str]:
    """Of the trials in `dev`, the best for each seed and each value of the compared axes."""
    groups = _grouped([name for name in points if name in dev], points, ["seed", *compare])
    return [max(names, key=dev.__getitem__) for names in groups.values()]


def summaries(
    points: Mapping[str, Point], f1: Mapping[str, Mapping[str, float]], compare: Sequence[str]
) -> list[dict[str, Any]]:
    """For each value of the compared axes, each F1's mean and sample deviation over seeds."""
    rows = []
    for compared, names in _grouped(f1, points, compare).items():
        row: dict[str, Any] = {
            "values": dict(zip(compare, compared, strict=True)),
            "seeds": len(names),
        }
        for metric in f1[names[0]]:
            if all(metric in f1[name] for name in names):
                each = [f1[name][metric] for name in names]
                row[metric] = {"mean": fmean(each), "std": stdev(each) if len(each) > 1 else None}
        rows.append(row)
    return rows


def _grouped(
    names: Iterable[str], points: Mapping[str, Point], axes: Sequence[str]
) -> dict[tuple[Any, ...], list[str]]:
    groups: dict[tuple[Any, ...], list[str]] = {}
    for name in names:
        groups.setdefault(tuple(points[name].get(axis) for axis in axes), []).append(name)
    return groups
