"""Ties an output folder to one job and its data, so that a rerun resumes and nothing is mixed."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from docevent import storage
from docevent.distributed.session import is_submitted_job
from docevent.errors import UserError
from docevent.job import Command
from docevent.options import values
from docevent.settings import Job
from docevent.storage import Location
from docevent.workflows.lock import exclusively

SUMMARIES = "summaries.jsonl"
DEV_GOLD, DEV_PREDICTIONS = "dev-gold.jsonl", "dev-predictions.jsonl"

# These may change between attempts: they say where and how a run happens, not what it computes.
_FREE = (
    "output",
    "resources.",
    "data.",
    "augment.store",
    *(
        f"{section}.{key}"
        for section in ("detector", "extractor")
        for key in ("micro_batch_size", "recompute", "checkpoint_minutes")
    ),
)
_OWN = (
    DEV_GOLD,
    DEV_PREDICTIONS,
    "model",
    "metrics.json",
    "predictions.jsonl",
    "tune.json",
    "training",
    "trials",
    "vectors",
)
_RESULTS = (".safetensors", "best.json", "metrics.json")
_ATTEMPT = ("training", "trials", "logs/curves")
_EXTRACTORS_ATTEMPT = ("training/extractor-checkpoints", "logs/curves/extractor")
_DETECTOR = ("training/detector-", "training/weights/detector/")
_COMMAND = "the command"
_DATA = "the data"


@contextmanager
def claimed(job: Job, digests: Iterable[str], command: Command) -> Iterator[str]:
    """The job's output as an absolute location, unless that holds the work of another run."""
    output = lasting(job.output)
    if job.augment and job.augment.store:
        lasting(job.augment.store)
    with exclusively(output, job.output):
        _tie(output, job, digests, command)
        yield output


def _tie(output: str, job: Job, digests: Iterable[str], command: Command) -> None:
    free = _FREE if command == "tune" else (*_FREE, "tune.")
    identity: dict[str, Any] = {
        _COMMAND: "tune" if command == "tune" else "train",  # `augment` is a step of `train`
        **{key: value for key, value in values(job).items() if not key.startswith(free)},
        "the order of tune.arms": list(job.tune.arms) if command == "tune" else [],
        _DATA: sorted(set(digests)),
    }
    identity = json.loads(json.dumps(identity))
    record = f"{output}/run.json"
    if not storage.exists(record):
        if found := [name for name in (*_OWN, SUMMARIES) if storage.exists(f"{output}/{name}")]:
            raise UserError(f"{job.output} already has a {found[0]!r}. Add output=NEW_FOLDER.")
    elif not isinstance(earlier := storage.read_json(record), dict) or _COMMAND not in earlier:
        raise UserError(f"{job.output} has another program's run.json. Add output=NEW_FOLDER.")
    elif changed := [key for key in identity | earlier if earlier.get(key) != identity.get(key)]:
        # A finished detector is kept while the extractor is put right.
        keeps = command == "train" and all(key.startswith("extractor.") for key in changed)
        files = [f for f in storage.files(output) if not (keeps and f.startswith(_DETECTOR))]
        if conflicts := _conflicts(changed, files, bool(job.augment)):
            raise UserError(
                f"{job.output} holds a run that differs in {', '.join(conflicts[:3])}. "
                "Add output=NEW_FOLDER."
            )
        for name in _EXTRACTORS_ATTEMPT if keeps else _ATTEMPT:
            storage.remove_folder(f"{output}/{name}")
    storage.write_json(record, identity)


def _conflicts(changed: list[str], files: Collection[str], augmenting: bool) -> list[str]:
    """The changes that would mix two jobs' work. An attempt that saved nothing has none."""
    if any(file.endswith(_RESULTS) for file in files):
        return changed
    if SUMMARIES in files:
        return [
            key for key in changed if key == _DATA or (augmenting and key.startswith("augment."))
        ]
    return []


def lasting(location: Location) -> str:
    """The absolute location, unless it would go when the submitted job or its cluster does."""
    absolute = storage.absolute(location)
    relative = not (storage.is_uri(location) or Path(location).expanduser().is_absolute())
    if is_submitted_job() and (relative or "runtime_resources" in Path(absolute).parts):
        raise UserError(
            f"{location} lies in the job's temporary folder, and would be lost. "
            "Give a URI such as s3://BUCKET/runs/NAME, or an absolute path that every node sees."
        )
    return absolute
