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
_RESULTS = (".safetensors", "best.json", "metrics.json")
_COMMAND = "the command"


def claim(job: Job, splits: Iterable[Splits], tuning: bool) -> str:
    """The job's output as an absolute location, unless that holds the work of another job."""
    output = lasting(job.output)
    free = _FREE if tuning else (*_FREE, "tune.")
    identity: dict[str, Any] = {
        _COMMAND: "tune" if tuning else "train",
        **{key: value for key, value in values(job).items() if not key.startswith(free)},
        "the data": sorted({each.digest() for each in splits}),
    }
    identity = json.loads(json.dumps(identity))
    record = f"{output}/run.json"
    if not storage.exists(record):
        if found := [name for name in _OWN if storage.exists(f"{output}/{name}")]:
            raise UserError(f"{job.output} already has a {found[0]!r}. Add output=NEW_FOLDER.")
    elif not isinstance(earlier := storage.read_json(record), dict) or _COMMAND not in earlier:
        raise UserError(f"{job.output} has another program's run.json. Add output=NEW_FOLDER.")
    elif changed := [key for key in identity if earlier.get(key) != identity[key]]:
        # An attempt that ended before its first checkpoint has nothing to lose.
        if any(file.endswith(_RESULTS) for file in storage.files(output)):
            raise UserError(
                f"{job.output} holds a run that differs in {', '.join(changed[:3])}. "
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
