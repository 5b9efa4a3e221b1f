"""`docevent tune`: run a grid, choose on dev, and score only the chosen trials on test."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any

from docevent import formats, metrics, storage
from docevent.distributed.messages import Send, watch
from docevent.distributed.tune import run_trials
from docevent.errors import UserError
from docevent.grid import compared
from docevent.grid import trials as grid_points
from docevent.metrics.intervals import resampled_f1
from docevent.models.folder import copy_model
from docevent.settings import DataSettings, Job
from docevent.training.loop import Step
from docevent.workflows import selection
from docevent.workflows.fitting import Fit, best_step, copy_stage, prepare
from docevent.workflows.output import DEV_GOLD, DEV_PREDICTIONS, claimed
from docevent.workflows.results import finish, score_names
from docevent.workflows.run import Run, for_workers, running
from docevent.workflows.splits import Splits, load_splits
from docevent.workflows.train import fit_and_show

_ACCURACIES = "span_accuracy", "role_accuracy"  # the first paper's Table 2


@dataclass
class _Grid:
    """The trials by name, and the dev score of each one that has finished."""

    output: str
    compare: tuple[str, ...]
    points: dict[str, dict[str, Any]] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    dev: dict[str, float] = field(default_factory=dict)

    def folder(self, name: str) -> str:
        return f"{self.output}/trials/{name}"

    def winners(self) -> list[str]:
        return selection.winners(self.points, self.dev, self.compare)

    def record(self, name: str) -> None:
        """If the trial has finished, note it, and delete the weights of whichever has now lost."""
        steps = [best_step(self.folder(name), stage.section) for stage in self.jobs[name].stages]
        if None in steps:
            return
        self.dev[name] = fmean(step.dev or 0.0 for step in steps if step)
        for loser in self.dev.keys() - self.winners():
            storage.remove_folder(f"{self.folder(loser)}/weights")
            storage.remove_folder(f"{self.folder(loser)}/model")


def tune(job: Job) -> dict[str, Any]:
    """Returns what `tune.json` holds. The same job runs only the trials that have not finished."""
    by_data = {variant.data: variant for _, variant in grid_points(job)}
    splits = {data: load_splits(variant) for data, variant in by_data.items()}
    axes = [axis for axis in job.tune.grid if axis.startswith("detector.")]
    if axes and any(splits[data].suited(each) != each for data, each in by_data.items()):
        raise UserError(
            f"The data has no triggers. To tune {axes[0]}, add detector.method=classifier."
        )
    with claimed(job, [each.digest for each in splits.values()], "tune") as output:
        return _tune(job, _Grid(output, compared(job)), splits)


def _tune(job: Job, grid: _Grid, splits: dict[DataSettings, Splits]) -> dict[str, Any]:
    variants = grid_points(job)
    for number, (point, variant) in enumerate(variants, start=1):
        name = f"trial-{number:0{len(str(len(variants)))}}"
        grid.points[name], grid.jobs[name] = (
            point,
            for_workers(splits[variant.data].suited(variant)),
        )
        grid.record(name)

    with running(grid.output) as run:
        failures = _train_unfinished(run, grid, splits)
        if not grid.dev:
            raise UserError(f"Every trial failed, the first with: {next(iter(failures.values()))}")
        scores = {name: _score(run, grid, name, splits) for name in grid.winners()}
    best = max(scores, key=grid.dev.__getitem__)
    _publish(grid.folder(best), grid.output)

    summary = _summary(grid, best, scores, failures, splits)
    storage.write_json(f"{grid.output}/tune.json", summary)
    return summary


def _summary(
    grid: _Grid,
    best: str,
    scores: dict[str, dict[str, Any]],
    failures: dict[str, str],
    splits: dict[DataSettings, Splits],
) -> dict[str, Any]:
    reported = score_names(grid.jobs[best])
    metric = "arg_c" if "arg_c" in reported else reported[0]

    def tested(name: str, test: dict[str, Any]) -> selection.Tested:
        figures = {key: test[key]["f1"] for key in reported if key in test}
        figures |= {key: test[key] for key in _ACCURACIES if key in test and metric == "arg_c"}
        predicted = formats.read(f"{grid.folder(name)}/predictions.jsonl")
        counts = metrics.document_counts(splits[grid.jobs[name].data].test, predicted)
        return selection.Tested(figures, resampled_f1(counts, metric))

    tests = {
        name: tested(name, each["test"])
        for name, each in scores.items()
        if metric in each.get("test", ())
    }
    folds = {
        n: s["cross_validation"]["folds"] for n, s in scores.items() if "cross_validation" in s
    }
    trials = [
        {
            "name": name,
            "values": point,
            "dev": grid.dev.get(name),
            "chosen": name in scores,
            "test": tests[name].scores[metric] if name in tests else None,
            "cross_validation": selection.spread(folds[name]) if name in folds else None,
            "error": failures.get(name),
        }
        for name, point in grid.points.items()
    ]
    means = selection.summaries(grid.points, tests, grid.compare, metric)
    return {"metric": metric, "best": best, "test": means, "trials": trials}


def _train_unfinished(run: Run, grid: _Grid, splits: dict[DataSettings, Splits]) -> dict[str, str]:
    """Returns why each failed trial failed."""
    jobs = {name: job for name, job in grid.jobs.items() if name not in grid.dev}
    if not jobs:
        return {}
    fits = {name: prepare(run, job, splits[job.data], trial=True) for name, job in jobs.items()}
    _share_detectors(run, grid, fits)
    trials = {name: (grid.folder(name), stages) for name, stages in fits.items()}
    placements = [fit.placement for stages in fits.values() for fit in stages if fit.placement]
    largest = min(placements, key=lambda each: each.capacity // each.workers)
    at_once = largest.capacity // largest.workers
    run.progress.note(f"Running {len(jobs)} trials, {at_once} at a time, each by {largest}")

    def receive(message: tuple[str, str, Step | None]) -> None:
        name, section, step = message
        if step:
            run.progress.step(name, section, step)
            return
        run.progress.finish(name, section)
        if section == fits[name][-1].section:
            grid.record(name)
            settings = ", ".join(f"{axis}={value}" for axis, value in grid.points[name].items())
            run.progress.note(f"  {name} ({settings}): dev F1 {100 * grid.dev[name]:.1f}")

    return watch(partial(_run_trials, trials, at_once, f"{run.output}/logs/tune"), receive, largest)


def _share_detectors(run: Run, grid: _Grid, fits: Mapping[str, list[Fit]]) -> None:
    """Where pipelines differ only in their extractors, train the detector once for them all."""
    alike: dict[Hashable, list[str]] = {}
    for name, job in grid.jobs.items():
        if name in fits and job.detector and job.extractor:
            alike.setdefault((job.detector, job.seed, job.data, job.augment), []).append(name)
    for first, *others in alike.values():
        if others:
            fit_and_show(run, fits[first][0], grid.folder(first))
        for name in others:
            copy_stage("detector", grid.folder(first), grid.folder(name))


def _run_trials(
    trials: Mapping[str, tuple[str, list[Fit]]], at_once: int, state: str, send: Send
) -> dict[str, str]:
    def report(name: str, section: str, step: Step | None) -> None:
        send((name, section, step))

    def run_trial(name: str, location: str, stages: list[Fit]) -> None:
        for fit in stages:
            fit(location, partial(report, name, fit.section))
            report(name, fit.section, None)  # finished

    calls = {name: partial(run_trial, name, *trial) for name, trial in trials.items()}
    return run_trials(calls, at_once, state)


def _score(run: Run, grid: _Grid, name: str, splits: dict[DataSettings, Splits]) -> dict[str, Any]:
    job, folder = grid.jobs[name], grid.folder(name)
    if not storage.exists(f"{folder}/metrics.json"):
        finish(run, job, splits[job.data], f"{folder}/weights", folder)
    storage.remove_folder(f"{folder}/weights")
    return storage.read_json(f"{folder}/metrics.json")


def _publish(trial: str, output: str) -> None:
    """Give the output the shape of a single run's, from the best trial."""
    copy_model(f"{trial}/model", f"{output}/model")
    for name in (DEV_GOLD, DEV_PREDICTIONS, "predictions.jsonl", "metrics.json"):
        if storage.exists(f"{trial}/{name}"):
            storage.write_text(f"{output}/{name}", storage.read_bytes(f"{trial}/{name}").decode())
