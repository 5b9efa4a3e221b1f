"""From job files and `key=value` overrides to validated settings."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import yaml

from docevent import grid, storage
from docevent.errors import UserError, suggestion
from docevent.options import COMPARE, GRID, build, flatten, merged, options
from docevent.settings import ClassifierSettings, Job, SelectorSettings
from docevent.storage import Location

type Command = Literal["train", "tune", "augment"]

_PACKAGE = Path(__file__).parent
# The wheel carries the jobs inside the package; a checkout has them beside it.
JOBS = _PACKAGE / "jobs" if (_PACKAGE / "jobs").is_dir() else _PACKAGE.parent / "jobs"


def load_job(name: Location, overrides: Sequence[str] = (), command: Command = "train") -> Job:
    """Read job files or shipped jobs, joined by `+`, and apply the overrides."""
    paths = _find(str(name))
    written = _with_all_comparisons(pair for path in paths for pair in _read(path))
    typed = [pair for override in overrides for pair in _parse(override)]
    given = merged([*written, *typed, *[("augment", {})] * (command == "augment")])
    axes = {
        key.removeprefix(f"{GRID}."): given.pop(key)
        for key in list(given)
        if key.startswith(f"{GRID}.")
    }
    if not given.get("output"):
        stems = "+".join(Path(path).stem for path in paths)
        given["output"] = f"runs/{stems}{'-tune' * (command == 'tune')}"
    job = grid.with_axes(build(given), axes, dict(typed))
    if command != "tune" and grid.compared(job):
        raise UserError(f"{name} compares several runs. Run it with `tune`, or add tune=null.")
    job = grid.completed(job, job.seed)
    for variant in variants(job, command):
        _check_together(variant, command)
    return job


def variants(job: Job, command: Command) -> list[Job]:
    """The jobs that the command runs."""
    return [variant for _, variant in grid.trials(job)] if command == "tune" else [job]


def _find(name: str) -> list[str]:
    """A path may hold a `+` too, so the longest name that exists is taken first."""
    shipped = {path.stem: path for path in sorted(JOBS.rglob("*.yaml"))}
    parts = name.split("+")
    for count in range(len(parts), 0, -1):
        first, rest = "+".join(parts[:count]), parts[count:]
        if first in shipped and not Path(first).is_file():
            first = str(shipped[first])
        elif not (first and storage.exists(first)):
            continue
        return [first, *(_find("+".join(rest)) if rest else ())]
    raise UserError(
        f"{name!r} is neither a file nor a shipped job ({', '.join(shipped)})."
        + suggestion(parts[0], shipped)
    )


def _read(path: str, within: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if storage.absolute(path) in within:
        raise UserError(f"{path} extends itself.")
    tree = storage.read_yaml(path)
    parents = tree.pop("extends", None) if isinstance(tree, dict) else None
    for parent in parents if isinstance(parents, list) else filter(None, [parents]):
        beside = f"{storage.absolute(path).rpartition('/')[0]}/{parent}"
        is_beside = str(parent).endswith((".yaml", ".yml")) and storage.exists(beside)
        for each in [beside] if is_beside else _find(str(parent)):
            yield from _read(each, (*within, storage.absolute(path)))
    yield from flatten(tree, path)


def _with_all_comparisons(pairs: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """Else, of two joined experiments, the first one's axis would be chosen over."""
    compared: list[Any] = []
    for key, value in pairs:
        if key == COMPARE and isinstance(value, list):
            value = compared = [axis for axis in compared if axis not in value] + value
        yield key, value


def _parse(override: str) -> Iterator[tuple[str, Any]]:
    key, equals, text = override.partition("=")
    if not equals:
        raise UserError(f"{override!r} should read key=value, as in extractor.epochs=3.")
    text_options = {name for name, field in options() if field.type in (str, str | None)}
    if text and key in text_options:
        return iter([(key, None if text == "null" else text)])  # a path is not YAML
    try:
        return flatten({key: yaml.safe_load(text)}, override)
    except yaml.YAMLError:
        raise UserError(f"{override!r}: write one value, or a list as in [1,2].") from None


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
    if grid.reads_foreign(job) and not job.data.foreign:
        raise UserError("foreign-documents needs another corpus: set data.foreign.")
    if job.augment and job.augment.min_length >= job.augment.max_length:
        raise UserError("augment.min_length must be below augment.max_length.")
