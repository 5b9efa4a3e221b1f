"""From a job's YAML and `key=value` overrides to validated settings, and on to a grid's trials."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import Field, fields, is_dataclass
from functools import reduce
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter, ValidationError

from docevent import storage
from docevent.errors import UserError, explain, suggestion
from docevent.settings import Job, TuneSettings
from docevent.storage import Location

_PACKAGE = Path(__file__).parent
# The wheel carries the jobs inside the package; a checkout has them beside it.
JOBS = _PACKAGE / "jobs" if (_PACKAGE / "jobs").is_dir() else _PACKAGE.parent / "jobs"

_GRID = "tune.grid"
_JOB = TypeAdapter(Job)


def options(section: Any = Job, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every option, by its dotted key."""
    for field in fields(section):
        if is_dataclass(field.type):
            yield from options(field.type, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, field


def values(job: Job) -> dict[str, Any]:
    """Every option's value, by its dotted key."""
    return {key: reduce(getattr, key.split("."), job) for key, _ in options()}


def load_job(name: Location, overrides: Sequence[str] = (), tuning: bool = False) -> Job:
    """Read a job file, or a shipped job by its name, and apply the overrides."""
    path = _find(str(name))
    written = dict(_flatten(storage.read_yaml(path), path))
    typed = dict(pair for override in overrides for pair in _parse(override))
    given = written | typed
    # A value typed on the command line is meant, so it takes that key out of the grid.
    grid: dict[str, Any] = {
        key: axis for key, axis in TuneSettings().grid.items() if key not in typed
    }
    for key in [key for key in given if key.startswith(f"{_GRID}.")]:
        axis, axis_values = key.removeprefix(f"{_GRID}."), given.pop(key)
        if key in typed or axis not in typed:
            grid[axis] = axis_values if isinstance(axis_values, list) else [axis_values]
    if not given.get("output"):
        given["output"] = f"runs/{Path(path).stem}{'-tune' if tuning else ''}"
    job = _build(given | {_GRID: grid})
    for _, variant in trials(job) if tuning else [({}, job)]:
        _check_together(variant)
    return job


def trials(job: Job) -> list[tuple[dict[str, Any], Job]]:
    """Each point of the grid, with the job that it stands for."""
    # One order of axes, however they were written: a resumed grid must number its trials alike.
    grid = dict(sorted(job.tune.grid.items(), key=lambda axis: (axis[0] != "seed", axis[0])))
    base = values(job)
    for axis, axis_values in grid.items():
        if axis == "output" or axis.startswith("tune."):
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
        raise UserError(f"{source}: a job is a YAML mapping, with keys such as data and extractor.")
    keys = [key for key, _ in options()]
    for name, value in tree.items():
        key = f"{prefix}{name}"
        is_section = key == _GRID or any(known.startswith(f"{key}.") for known in keys)
        if isinstance(value, dict):
            yield from _flatten(value, source, f"{key}.")
        elif is_section and value is not None:
            raise UserError(f"{source}: {key} is a section; give it keys, not a value.")
        elif key.removeprefix(f"{_GRID}.") not in keys and not is_section:
            raise UserError(f"{source}: there is no key {key!r}.{_nearest_key(key, keys)}")
        elif not is_section:
            yield key, value


def _nearest_key(key: str, keys: list[str]) -> str:
    key = key.removeprefix(f"{_GRID}.")
    elsewhere = [known for known in keys if known.split(".")[-1] == key.split(".")[-1]]
    return suggestion(elsewhere[0] if elsewhere else key, keys)


def _build(flat: Mapping[str, Any]) -> Job:
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        (tree.setdefault(section, {}) if section else tree)[name] = value
    try:
        return _JOB.validate_python(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise UserError(f"{key} is {fault['input']!r}: {explain(fault)}.") from None


def _check_together(job: Job) -> None:
    if not (job.data.train or job.data.corpus):
        raise UserError("The job has no training data: set data.train.")
    if job.extractor.demonstrations == "foreign-documents" and not job.data.foreign:
        raise UserError("foreign-documents needs another corpus: set data.foreign.")
