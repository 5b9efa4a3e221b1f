"""`docevent train`: augment if asked, train, pick the checkpoint on dev, and score test."""

from functools import partial
from typing import Any

from docevent import formats, storage
from docevent.distributed.messages import watch
from docevent.settings import Job
from docevent.workflows.augment import summaries
from docevent.workflows.fit import Fit
from docevent.workflows.output import SUMMARIES, claimed
from docevent.workflows.preparing import prepare
from docevent.workflows.results import finish
from docevent.workflows.run import Run, for_workers, running
from docevent.workflows.splits import Splits, load_splits


def train(job: Job) -> dict[str, Any]:
    """Returns what `metrics.json` holds. The same job resumes, or finds its finished run."""
    splits = load_splits(job)
    with claimed(job, [splits.digest], "train") as output:
        if not all(
            storage.exists(f"{output}/{n}") for n in ("metrics.json", "model/manifest.json")
        ):
            with running(output) as run:
                _train(run, for_workers(splits.suited(job)), splits)
        storage.remove_folder(f"{output}/training")
        return storage.read_json(f"{output}/metrics.json")


def _train(run: Run, job: Job, splits: Splits) -> None:
    for fit in prepare(run, job, splits):
        fit_and_show(run, fit, f"{run.output}/training")
    if job.augment and not storage.exists(f"{run.output}/{SUMMARIES}"):
        formats.write(summaries(run, job, splits), f"{run.output}/{SUMMARIES}")
    finish(run, job, splits, f"{run.output}/training/weights", run.output)


def fit_and_show(run: Run, fit: Fit, location: str) -> None:
    title = f"Training the {fit.section} on {fit.examples:,} examples"
    show = partial(run.progress.step, "", fit.section)
    if not fit.placement:
        with run.progress.stage(title):
            fit(location, show)
        return
    run.note(f"{title}, by {fit.placement}")
    best = watch(partial(fit, location), show, fit.placement)
    run.progress.finish("", fit.section)
    if best.total > 1:
        run.note(f"Epoch {best.epoch} was the best on dev")
