"""`docevent tune`: run a grid, choose on dev, and score only the chosen trials on test."""

from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from docevent import grid, storage
from docevent.distributed.messages import Send, watch
from docevent.distributed.tune import run_trials
from docevent.errors import UserError
from docevent.models.folder import copy_model
from docevent.settings import Job
from docevent.training.loop import Step
from docevent.workflows.fit import Fit, copy_stage
from docevent.workflows.leaderboard import Leaderboard, Trial
from docevent.workflows.output import DEV_GOLD, DEV_PREDICTIONS, claimed
from docevent.workflows.preparing import prepare
from docevent.workflows.results import finish
from docevent.workflows.run import Run, for_workers, running
from docevent.workflows.splits import load_splits
from docevent.workflows.train import fit_and_show


def tune(job: Job) -> dict[str, Any]:
    """Returns what `tune.json` holds. The same job runs only the trials that have not finished."""
    variants = grid.trials(job)
    by_data = {variant.data: variant for _, variant in variants}
    splits = {data: load_splits(variant) for data, variant in by_data.items()}
    varied = [*job.tune.grid, *(key for arm in job.tune.arms.values() for key in arm)]
    axes = [axis for axis in varied if axis.startswith("detector.")]
    if axes and any(splits[data].suited(each) != each for data, each in by_data.items()):
        raise UserError(
            f"The data has no triggers. To tune {axes[0]}, add detector.method=classifier."
        )
    with claimed(job, [each.digest for each in splits.values()], "tune") as output:
        trials = {}
        for number, (point, variant) in enumerate(variants, start=1):
            name, own = f"trial-{number:0{len(str(len(variants)))}}", splits[variant.data]
            suited = for_workers(own.suited(variant))
            trials[name] = Trial(point, suited, own, f"{output}/trials/{name}")
        return _tune(Leaderboard(trials, grid.compared(job)), output)


def _tune(board: Leaderboard, output: str) -> dict[str, Any]:
    for name in board.trials:
        board.record(name)
    with running(output, is_grid=True) as run:
        failures = _train_unfinished(run, board)
        if not board.dev:
            raise UserError(f"Every trial failed, the first with: {next(iter(failures.values()))}")
        scores = {name: _score(run, board.trials[name]) for name in board.winners()}
    summary = board.summary(scores, failures)
    _publish(board.trials[summary["best"]].folder, output)
    storage.write_json(f"{output}/tune.json", summary)
    return summary


def _train_unfinished(run: Run, board: Leaderboard) -> dict[str, str]:
    """Returns why each failed trial failed."""
    trials = {name: trial for name, trial in board.trials.items() if name not in board.dev}
    if not trials:
        return {}
    fits = {name: prepare(run, trial.job, trial.splits) for name, trial in trials.items()}
    _share_detectors(run, trials, fits)
    placements = [fit.placement for stages in fits.values() for fit in stages if fit.placement]
    largest = min(placements, key=lambda each: each.capacity // each.workers)
    at_once = largest.capacity // largest.workers
    run.progress.note(f"Running {len(trials)} trials, {at_once} at a time, each by {largest}")

    def receive(message: tuple[str, str, Step | None]) -> None:
        name, section, step = message
        if step:
            run.progress.step(name, section, step)
            return
        run.progress.finish(name, section)
        if section == fits[name][-1].section:
            board.record(name)
            settings = ", ".join(f"{axis}={value}" for axis, value in trials[name].point.items())
            run.progress.note(f"  {name} ({settings}): dev F1 {100 * board.dev[name]:.1f}")

    work = {name: (trial.folder, fits[name]) for name, trial in trials.items()}
    return watch(partial(_run_trials, work, at_once, f"{run.output}/logs/tune"), receive, largest)


def _share_detectors(run: Run, trials: Mapping[str, Trial], fits: Mapping[str, list[Fit]]) -> None:
    """Where pipelines differ only in their extractors, train the detector once for them all."""
    alike: dict[Hashable, list[str]] = {}
    for name, trial in trials.items():
        if (job := trial.job).detector and job.extractor:
            alike.setdefault((job.detector, job.seed, job.data, job.augment), []).append(name)
    for first, *others in alike.values():
        if others:
            fit_and_show(run, fits[first][0], trials[first].folder)
        for name in others:
            copy_stage("detector", trials[first].folder, trials[name].folder)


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


def _score(run: Run, trial: Trial) -> dict[str, Any]:
    if not storage.exists(f"{trial.folder}/metrics.json"):
        finish(run, trial.job, trial.splits, f"{trial.folder}/weights", trial.folder)
    storage.remove_folder(f"{trial.folder}/weights")
    return storage.read_json(f"{trial.folder}/metrics.json")


def _publish(trial: str, output: str) -> None:
    """Give the output the shape of a single run's, from the best trial."""
    copy_model(f"{trial}/model", f"{output}/model")
    for name in (DEV_GOLD, DEV_PREDICTIONS, "predictions.jsonl", "metrics.json"):
        if storage.exists(f"{trial}/{name}"):
            storage.write_text(f"{output}/{name}", storage.read_bytes(f"{trial}/{name}").decode())
