"""`docevent train`: train, pick the checkpoint on dev, and score test."""

from functools import partial
from typing import Any

from docevent import storage
from docevent.distributed.messages import watch
from docevent.distributed.placement import place
from docevent.settings import Job
from docevent.workflows.output import claim
from docevent.workflows.run import fit, for_workers, running
from docevent.workflows.splits import load_splits


def train(job: Job) -> dict[str, Any]:
    """Returns the `dev` and `test` scores. The same job resumes, or finds its finished run."""
    splits = load_splits(job.data)
    output = claim(job, [splits], tuning=False)
    if all(storage.exists(f"{output}/{name}") for name in ("metrics.json", "model/manifest.json")):
        return storage.read_json(f"{output}/metrics.json")
    job = for_workers(job)
    with running(output) as run:
        placement = place(job.resources)
        examples = run.training_set(job, splits)
        run.progress.note(f"Training on {len(examples.examples):,} examples, by {placement}")
        work = partial(fit, job, examples, placement, f"{output}/training")
        best = watch(work, partial(run.progress.step, ""))
        run.progress.finish("")
        run.progress.note(f"Epoch {best.epoch} was the best on dev")
        scores = run.finish(job, splits, f"{output}/training/weights", output)
    storage.remove_folder(f"{output}/training")
    return scores
