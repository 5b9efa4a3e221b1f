"""`docevent tune`: run a grid, choose on dev, and score only the chosen trials on test."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from docevent import storage
from docevent.distributed.messages import Send, watch
from docevent.distributed.placement import Placement, place
from docevent.distributed.tune import run_trials
from docevent.errors import UserError
from docevent.job import trials as grid_points
from docevent.models.arguments.training_set import TrainingSet
from docevent.settings import DataSettings, Job
from docevent.training.loop import Step
from docevent.workflows import selection
from docevent.workflows.output import claim
from docevent.workflows.run import Run, best_step, fit, for_workers, running
from docevent.workflows.splits import Splits, load_splits


@dataclass(frozen=True)
class _Trial:
    point: dict[str, Any]
    job: Job
    splits: Splits
    folder: str


def tune(job: Job) -> dict[str, Any]:
    """Returns what `tune.json` holds. The same job runs only the trials that have not finished."""
    grid = grid_points(job)
    splits: dict[DataSettings, Splits] = {
        data: load_splits(data) for data in {j.data for _, j in grid}
    }
    output = claim(job, splits.values(), tuning=True)
    trials = {}
    for number, (point, variant) in enumerate(grid, start=1):
        name = f"trial-{number:0{len(str(len(grid)))}}"
        trials[name] = _Trial(
            point, for_workers(variant), splits[variant.data], f"{output}/trials/{name}"
        )
    points = {name: trial.point for name, trial in trials.items()}

    with running(output) as run:
        dev, failures = _train_all(run, trials, job.tune.compare)
        if not dev:
            raise UserError(f"Every trial failed, the first with: {next(iter(failures.values()))}")
        scores = {
            name: _scores(run, trials[name])
            for name in selection.winners(points, dev, job.tune.compare)
        }
    best = max(scores, key=dev.__getitem__)
    _publish(trials[best].folder, output)

    test = {name: each["test"] for name, each in scores.items() if "test" in each}
    rows = [
        {
            "name": name,
            "values": point,
            "dev": dev.get(name),
            "chosen": name in scores,
            "test": test[name]["arg_c"]["f1"] if name in test else None,
            "error": failures.get(name),
        }
        for name, point in points.items()
    ]
    summary = {
        "best": best,
        "test": selection.summaries(points, test, job.tune.compare),
        "trials": rows,
    }
    storage.write_json(f"{output}/tune.json", summary)
    return summary


def _train_all(
    run: Run, trials: dict[str, _Trial], compare: tuple[str, ...]
) -> tuple[dict[str, float], dict[str, str]]:
    """Each finished trial's dev score, and each failed one's reason."""
    points = {name: trial.point for name, trial in trials.items()}
    dev = {name: best.dev or 0.0 for name, t in trials.items() if (best := best_step(t.folder))}
    pending = {name: trial for name, trial in trials.items() if name not in dev}

    def drop_losers() -> None:
        for loser in dev.keys() - selection.winners(points, dev, compare):
            storage.remove_folder(f"{trials[loser].folder}/weights")
            storage.remove_folder(f"{trials[loser].folder}/model")

    drop_losers()
    if not pending:
        return dev, {}
    placements = {name: place(t.job.resources, trial=True) for name, t in pending.items()}
    examples = {name: run.training_set(t.job, t.splits) for name, t in pending.items()}
    largest = min(
        placements.values(), key=lambda placement: placement.capacity // placement.workers
    )
    at_once = largest.capacity // largest.workers
    run.progress.note(f"Running {len(pending)} trials, {at_once} at a time, each by {largest}")

    def work(send: Send) -> dict[str, str]:
        calls = {
            name: partial(_train_one, name, t.job, examples[name], placements[name], t.folder, send)
            for name, t in pending.items()
        }
        return run_trials(calls, at_once, f"{run.output}/logs/tune")

    def receive(message: tuple[str, Step, bool]) -> None:
        name, step, finished = message
        if not finished:
            return run.progress.step(name, step)
        dev[name] = step.dev or 0.0
        run.progress.finish(name)
        settings = ", ".join(f"{axis}={value}" for axis, value in points[name].items())
        run.progress.note(f"  {name} ({settings}): dev F1 {100 * dev[name]:.1f}")
        drop_losers()
        return None

    return dev, watch(work, receive)


def _train_one(
    name: str, job: Job, examples: TrainingSet, placement: Placement, folder: str, send: Send
) -> None:
    best = fit(job, examples, placement, folder, lambda step: send((name, step, False)))
    send((name, best, True))


def _scores(run: Run, trial: _Trial) -> dict[str, Any]:
    if not storage.exists(f"{trial.folder}/metrics.json"):
        run.finish(trial.job, trial.splits, f"{trial.folder}/weights", trial.folder)
    storage.remove_folder(f"{trial.folder}/weights")
    return storage.read_json(f"{trial.folder}/metrics.json")


def _publish(trial: str, output: str) -> None:
    """Give the output the shape of a single run's, from the best trial."""
    storage.remove_folder(f"{output}/model")
    storage.copy_folder(f"{trial}/model", f"{output}/model")
    for name in ("predictions.jsonl", "metrics.json"):
        if storage.exists(f"{trial}/{name}"):
            storage.write_text(f"{output}/{name}", storage.read_bytes(f"{trial}/{name}").decode())
