"""Ties an output folder to one job and its data, so that a rerun resumes and nothing is mixed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from docevent import storage
from docevent.distributed.session import is_submitted_job
from docevent.errors import UserError
from docevent.job import values
from docevent.settings import Job
from docevent.storage import Location
from docevent.workflows.splits import Splits

# These may change between attempts: they say where and how a run happens, not what it computes.
_FREE = ("output", "resources.", "extractor.micro_batch_size", "data.")
_OWN = ("model", "metrics.json", "predictions.jsonl", "tune.json", "training", "trials", "vectors")


def claim(job: Job, splits: Iterable[Splits], tuning: bool) -> str:
    """The job's output as an absolute location, unless that holds the work of another job."""
    output = lasting(job.output)
    free = _FREE if tuning else (*_FREE, "tune.")
    identity: dict[str, Any] = {
        "the command": "tune" if tuning else "train",
        **{key: value for key, value in values(job).items() if not key.startswith(free)},
        "the data": sorted({each.digest() for each in splits}),
    }
    identity = json.loads(json.dumps(identity))
    record = f"{output}/run.json"
    earlier = storage.read_json(record) if storage.exists(record) else None
    if earlier is None:
        if found := [name for name in _OWN if storage.exists(f"{output}/{name}")]:
            raise UserError(f"{job.output} already has a {found[0]!r}. Add output=NEW_FOLDER.")
    elif earlier != identity:
        # An attempt that ended before its first checkpoint has nothing to lose.
        if any(file.endswith(".safetensors") for file in storage.files(output)):
            changed = ", ".join([key for key in identity if earlier.get(key) != identity[key]][:3])
            raise UserError(
                f"{job.output} holds a run that differs in {changed}. "
                "Add output=NEW_FOLDER, or delete that one."
            )
        for name in ("training", "trials", "logs/curves"):
            storage.remove_folder(f"{output}/{name}")
    storage.write_json(record, identity)
    return output


def lasting(location: Location) -> str:
    """The absolute location, unless Ray would delete it when the submitted job ends."""
    absolute = storage.absolute(location)
    if is_submitted_job() and "runtime_resources" in Path(absolute).parts:
        raise UserError(
            f"{location} lies in the job's temporary folder, which Ray deletes. "
            "Give an absolute path that every node sees, or a URI."
        )
    return absolute
