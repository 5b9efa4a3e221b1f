"""From a job's YAML and `key=value` overrides to validated settings, and on to a grid's trials."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, asdict, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import yaml
from pydantic import TypeAdapter, ValidationError

from docevent import storage
from docevent.errors import UserError, explain, suggestion
from docevent.settings import METHODS, ClassifierSettings, Job, SelectorSettings, T5Settings
from docevent.storage import Location

Command = Literal["train", "tune", "augment"]

_PACKAGE = Path(__file__).parent
# The wheel carries the jobs inside the package; a checkout has them beside it.
JOBS = _PACKAGE / "jobs" if (_PACKAGE / "jobs").is_dir() else _PACKAGE.parent / "jobs"

_GRID = "tune.grid"
_adapter = cache(TypeAdapter)
_STAGES = ("augment", "detector", "extractor")  # the sections that a job may lack
_T5_GRID = {
    "seed": (42, 66, 88, 99, 101),
    "extractor.learning_rate": (2e-5, 3e-5, 4e-5, 5e-5),
}
_SVM_GRID = {"detector.c": (0.5, 1.0, 2.0, 4.0)}
_ENCODER_GRID = {"detector.learning_rate": (1e-5, 2e-5, 4e-5)}
_SELECTOR_RATES = (3e-5, 5e-5, 8e-5)


def options(section: Any = Job, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every option, by its dotted key. A key that several methods have comes once for each."""
    for field in fields(section):
        if not (inner := list(filter(is_dataclass, (field.type, *get_args(field.type))))):
            yield prefix + field.name, field
        for each in inner:
            yield from options(each, f"{prefix}{field.name}.")


def values(job: Job) -> dict[str, Any]:
    """The value of every option in the job's sections, by its dotted key."""
    flat: dict[str, Any] = {}
    for name, value in asdict(job).items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif value is not None:
            flat[name] = value
    return flat


def load_job(name: Location, overrides: Sequence[str] = (), command: Command = "train") -> Job:
    """Read a job file, or a shipped job by its name, and apply the overrides."""
    path = _find(str(name))
    written = list(_flatten(storage.read_yaml(path), path))
    typed = [pair for override in overrides for pair in _parse(override)]
    given: dict[str, Any] = {}
    for key, value in written + typed + [("augment", {})] * (command == "augment"):
        if key in _STAGES and value is None:
            given = {k: v for k, v in given.items() if _section(k) != key}
        else:
            given[key] = value
    axes = {
        key.removeprefix(f"{_GRID}."): given.pop(key)
        for key in list(given)
        if key.startswith(f"{_GRID}.")
    }
    if not given.get("output"):
        given["output"] = f"runs/{Path(path).stem}{'-tune' * (command == 'tune')}"
    if command == "tune" and any(axis.startswith("augment.") for axis in axes):
        given["augment"] = {}
    job = _build(given)
    if job.augment and job.augment.seed is None:
        given["augment.seed"] = job.seed  # fixed here, so that a grid of seeds shares summaries
    job = _build(given | {_GRID: _grid(job, axes, dict(typed))})
    for _, variant in trials(job) if command == "tune" else [({}, job)]:
        _check_together(variant, command)
    return job


def _section(key: str) -> str:
    return key.removeprefix(f"{_GRID}.").split(".")[0]


def _grid(job: Job, axes: dict[str, Any], typed: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(job.extractor, T5Settings):
        axes = _T5_GRID | axes
    elif not axes and isinstance(job.detector, ClassifierSettings) and not job.extractor:
        axes = _SVM_GRID if job.detector.is_svm else _ENCODER_GRID
    elif not axes and job.stages:
        axes = {f"{job.stages[-1].section}.learning_rate": _SELECTOR_RATES}
    # A value typed on the command line is meant, so it takes that key out of the grid.
    return {
        axis: points if isinstance(points, list | tuple) else [points]
        for axis, points in axes.items()
        if axis not in typed or f"{_GRID}.{axis}" in typed
    }


def trials(job: Job) -> list[tuple[dict[str, Any], Job]]:
    """Each point of the grid, with the job that it stands for."""
    # One order of axes, however they were written: a resumed grid must number its trials alike.
    grid = dict(sorted(job.tune.grid.items(), key=lambda axis: (axis[0] != "seed", axis[0])))
    base = values(job)
    for axis, axis_values in grid.items():
        if axis == "output" or axis.startswith("tune.") or axis.endswith(".method"):
            raise UserError(f"{_GRID}: {axis} cannot be an axis.")
        if not axis_values:
            raise UserError(f"{_GRID}.{axis} has no values.")
    for axis in set(job.tune.compare) - set(grid):
        raise UserError(f"tune.compare: {axis!r} is no axis of the grid.{suggestion(axis, grid)}")
    points = (dict(zip(grid, point, strict=True)) for point in itertools.product(*grid.values()))
    variants = {}
    for point in points:
        variant = _build(base | point)
        variants[tuple(values(variant)[axis] for axis in grid)] = variant
    return [(dict(zip(grid, point, strict=True)), variant) for point, variant in variants.items()]


def _find(name: str) -> str:
    shipped = {path.stem: path for path in sorted(JOBS.glob("*.yaml"))}
    if name in shipped and not Path(name).is_file():
        return str(shipped[name])
    if not storage.exists(name):
        raise UserError(
            f"{name!r} is neither a file nor a shipped job ({', '.join(shipped)})."
            + suggestion(name, shipped)
        )
    return name


def _parse(override: str) -> Iterator[tuple[str, Any]]:
    key, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"{override!r} should read key=value, as in extractor.epochs=3.")
    text_options = {name for name, field in options() if field.type in (str, str | None)}
    if text and key in text_options:
        return iter([(key, None if text == "null" else text)])  # a path is not YAML
    try:
        return _flatten({key: yaml.safe_load(text)}, override)
    except yaml.YAMLError:
        raise UserError(f"{override!r}: write one value, or a list as in [1,2].") from None


def _flatten(tree: Any, source: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(tree, dict):
        raise UserError(f"{source}: a job is a YAML mapping, with keys such as data and detector.")
    keys = list(dict(options()))
    for name, value in tree.items():
        key = f"{prefix}{name}"
        is_section = key == _GRID or any(known.startswith(f"{key}.") for known in keys)
        if key in _STAGES and value in (None, {}):
            yield key, value  # no such stage, or one with its defaults
        elif isinstance(value, dict):
            yield from _flatten(value, source, f"{key}.")
        elif is_section and value is not None:
            raise UserError(f"{source}: {key} is a section; give it keys, not a value.")
        elif key.removeprefix(f"{_GRID}.") not in keys and not is_section:
            raise UserError(f"{source}: there is no key {key!r}.{_nearest_key(key, keys)}")
        elif not is_section:
            yield key, [value] if key == "data.also" and isinstance(value, str) else value


def _nearest_key(key: str, keys: list[str]) -> str:
    key = key.removeprefix(f"{_GRID}.")
    elsewhere = [known for known in keys if known.split(".")[-1] == key.split(".")[-1]]
    if elsewhere:
        return f" Did you mean {' or '.join(map(repr, elsewhere))}?"
    return suggestion(key, keys)


def _build(flat: Mapping[str, Any]) -> Job:
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        if key in _STAGES:
            tree.setdefault(key, {})
        else:
            (tree.setdefault(section, {}) if section else tree)[name] = value
    for section in METHODS.keys() & tree.keys():
        tree[section] = _stage(section, tree[section])
    return _validated(Job, tree)


def _stage(section: str, given: dict[str, Any]) -> Any:
    methods = METHODS[section]
    method = given.get("method", next(iter(methods)))
    if method not in list(methods):
        raise UserError(f"{section}.method is {method!r}: it should be {' or '.join(methods)}.")
    for key in given:
        if method not in (owners := [m for m in methods if key in dict(options(methods[m]))]):
            raise UserError(
                f"{section}.{key} is an option of {section}.method={owners[0]}, "
                f"and this job's method is {method}."
            )
    return _validated(methods[method], given, f"{section}.")


def _validated(kind: Any, tree: dict[str, Any], prefix: str = "") -> Any:
    try:
        return _adapter(kind).validate_python(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        key = prefix + ".".join(map(str, fault["loc"]))
        raise UserError(f"{key} is {fault['input']!r}: {explain(fault)}.") from None


def _check_together(job: Job, command: Command) -> None:
    if not (job.data.train or job.data.corpus):
        raise UserError("The job has no training data: set data.train.")
    if not (job.stages or command == "augment"):
        raise UserError("The job trains nothing: add `detector: {}` or `extractor: {}`.")
    if job.augment and job.stages and not isinstance(job.detector, ClassifierSettings):
        raise UserError("Summaries have no spans, so `augment` serves only a document classifier.")
    if job.data.also and not any(isinstance(stage, SelectorSettings) for stage in job.stages):
        raise UserError("data.also serves only the methods `triggers` and `spans`.")
    if job.data.background and not job.detector:
        raise UserError("data.background serves only a detector.")
    t5 = job.extractor if isinstance(job.extractor, T5Settings) else None
    foreign = t5 and t5.demonstrations == "foreign-documents"
    if foreign and not job.data.foreign:
        raise UserError("foreign-documents needs another corpus: set data.foreign.")
    if job.augment and job.augment.min_length >= job.augment.max_length:
        raise UserError("augment.min_length must be below augment.max_length.")
