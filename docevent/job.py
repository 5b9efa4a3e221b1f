"""From job files and `key=value` overrides to validated settings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import yaml

from docevent import grid, storage
from docevent.errors import UserError, suggestion
from docevent.options import GRID, build, flatten, merged, options
from docevent.settings import ClassifierSettings, Job, SelectorSettings
from docevent.storage import Location

Command = Literal["train", "tune", "augment"]

_PACKAGE = Path(__file__).parent
# The wheel carries the jobs inside the package; a checkout has them beside it.
JOBS = _PACKAGE / "jobs" if (_PACKAGE / "jobs").is_dir() else _PACKAGE.parent / "jobs"


def load_job(name: Location, overrides: Sequence[str] = (), command: Command = "train") -> Job:
    """Read job files or shipped jobs, joined by `+`, and apply the overrides."""
    paths = _find(str(name))
    written = [pair for path in paths for pair in _read(path)]
    typed = [pair for override in overrides for pair in _parse(override)]
    given = merged(written + typed + [("augment", {})] * (command == "augment"))
    axes = {
        key.removeprefix(f"{GRID}."): given.pop(key)
        for key in list(given)
        if key.startswith(f"{GRID}.")
    }
    if not given.get("output"):
        stems = "+".join(Path(path).stem for path in paths)
        given["output"] = f"runs/{stems}{'-tune' * (command == 'tune')}"
    job = build(given | {GRID: grid.with_default_axes(build(given), axes, dict(typed))})
    job = grid.completed(job, job.seed)
    for variant in variants(job, command):
        _check_together(variant, command)
    return job


def variants(job: Job, command: Command) -> list[Job]:
    """The jobs that the command runs."""
    return [variant for _, variant in grid.trials(job)] if command == "tune" else [job]


def _find(name: str) -> list[str]:
    shipped = {path.stem: path for path in sorted(JOBS.rglob("*.yaml"))}
    if name in shipped and not Path(name).is_file():
        return [str(shipped[name])]
    first, plus, last = name.rpartition("+")
    if plus and (last in shipped or not storage.exists(name)):
        return _find(first) + _find(last)
    if not (name and storage.exists(name)):
        raise UserError(
            f"{name!r} is neither a file nor a shipped job ({', '.join(shipped)})."
            + suggestion(name, shipped)
        )
    return [name]


def _read(path: str, within: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if path in within:
        raise UserError(f"{path} extends itself.")
    tree = storage.read_yaml(path)
    if isinstance(tree, dict) and (parents := tree.pop("extends", None)):
        for parent in _find(str(parents)):
            yield from _read(parent, (*within, path))
    yield from flatten(tree, path)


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
