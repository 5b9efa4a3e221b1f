"""A job's grid: its default axes, and the trials that it stands for."""

import itertools
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from docevent.errors import UserError, suggestion
from docevent.options import ARMS, GRID, build, merged, values
from docevent.settings import METHODS, ClassifierSettings, Job, SelectorSettings, T5Settings

ARM = "arm"  # the axis whose values are the names in `tune.arms`

_T5_GRID = {
    "seed": (42, 66, 88, 99, 101),
    "extractor.learning_rate": (2e-5, 3e-5, 4e-5, 5e-5),
}
_SVM_GRID = {"detector.c": (0.5, 1.0, 2.0, 4.0)}
_ENCODER_GRID = {"detector.learning_rate": (1e-5, 2e-5, 4e-5)}
_SELECTOR_RATES = (3e-5, 5e-5, 8e-5)
_FOREIGN = {"rams": "wikievents", "wikievents": "rams"}


def with_axes(job: Job, axes: dict[str, Any], typed: Collection[str]) -> Job:
    """With these axes and the default ones, less those whose key was `typed` with a plain value."""
    in_arms = {key for changes in job.tune.arms.values() for key in changes}
    for key in sorted(in_arms.intersection(typed) - {"augment"}):
        raise UserError(f"The job's arms set {key}. To run without them, add {ARMS}=null.")
    if isinstance(job.extractor, T5Settings):
        axes = {axis: points for axis, points in _T5_GRID.items() if axis not in in_arms} | axes
    elif job.stages and not (axes or job.tune.arms):
        axes = _default_axes(job.stages[-1])
    fixed = {axis for axis in axes if axis in typed and f"{GRID}.{axis}" not in typed}
    grid = {
        axis: tuple(points) if isinstance(points, list | tuple) else (points,)
        for axis, points in axes.items()
        if axis not in fixed
    }
    compare = tuple(axis for axis in job.tune.compare if axis not in fixed)
    return replace(job, tune=replace(job.tune, grid=grid, compare=compare))


def compared(job: Job) -> tuple[str, ...]:
    """The axes whose values each get a result."""
    return (ARM,) * bool(job.tune.arms) + job.tune.compare


def trials(job: Job) -> list[tuple[dict[str, Any], Job]]:
    """Each point of the grid, with the job that it stands for."""
    _check(job)
    # One order of axes, however they were written: a resumed grid must number its trials alike.
    axes = sorted(job.tune.grid, key=lambda axis: (axis != "seed", axis))
    arms = job.tune.arms or {"": {}}
    found = {}
    for arm, *point in itertools.product(arms, *map(job.tune.grid.__getitem__, axes)):
        changes = [*zip(axes, point, strict=True), *arms[arm].items()]
        variant = completed(build(merged([*values(job).items(), *changes])), job.seed)
        validated = {axis: values(variant).get(axis) for axis in axes}
        found[arm, *validated.values()] = ({ARM: arm} if arm else {}) | validated, variant
    return list(found.values())


def completed(job: Job, seed: int) -> Job:
    """With the defaults that follow from other options. `seed` is the whole grid's."""
    if job.augment and job.augment.seed is None:
        job = replace(job, augment=replace(job.augment, seed=seed))  # so all share summaries
    if reads_foreign(job) and not job.data.foreign and job.data.corpus:
        job = replace(job, data=replace(job.data, foreign=_FOREIGN.get(job.data.corpus)))
    return job


def reads_foreign(job: Job) -> bool:
    stage = job.extractor
    return isinstance(stage, T5Settings) and stage.demonstrations == "foreign-documents"


def _default_axes(stage: Any) -> dict[str, Any]:
    if isinstance(stage, ClassifierSettings):
        return _SVM_GRID if stage.is_svm else _ENCODER_GRID
    is_selector = isinstance(stage, SelectorSettings)
    return {f"{stage.section}.learning_rate": _SELECTOR_RATES} if is_selector else {}


def _check(job: Job) -> None:
    grid = job.tune.grid
    for axis, points in grid.items():
        if not _may_vary(job, axis):
            raise UserError(f"{GRID}: {axis} cannot be an axis of this job.")
        if not points:
            raise UserError(f"{GRID}.{axis} has no values.")
    for arm, changes in job.tune.arms.items():
        for key in changes:
            if not _may_vary(job, key) or key == "seed":
                raise UserError(f"{ARMS}: {arm} cannot set {key}.")
            if key in grid:
                raise UserError(f"{ARMS}: {arm} sets {key}, which is an axis of the grid.")
    for axis in set(job.tune.compare) - set(grid):
        raise UserError(f"tune.compare: {axis!r} is no axis of the grid.{suggestion(axis, grid)}")


def _may_vary(job: Job, key: str) -> bool:
    """All trials have the same methods and test documents, so that one score compares them."""
    section = key.partition(".")[0]
    adds_a_stage = section in METHODS and not getattr(job, section)
    fixed = key in ("output", "data.test", "data.corpus", *METHODS)
    return not (fixed or adds_a_stage or section == "tune" or key.endswith(".method"))
