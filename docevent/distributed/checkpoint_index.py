"""Ray Train rewrites its list of checkpoints in place, so a cut write would end all resuming."""

from typing import Any

from docevent import storage
from docevent.errors import UserError

_INDEX = "checkpoint_manager_snapshot.json"


def back_up(location: str) -> Any:
    index = storage.read_json(f"{location}/{_INDEX}")
    storage.write_json(f"{location}/{_INDEX}.whole", index)
    return index


def mended(location: str) -> Any:
    """The index, restored from its back-up if it is broken. None if there is no checkpoint."""
    try:
        return back_up(location)
    except UserError:
        storage.remove_file(f"{location}/{_INDEX}")
    if not storage.exists(f"{location}/{_INDEX}.whole"):
        return None
    index = storage.read_json(f"{location}/{_INDEX}.whole")
    storage.write_json(f"{location}/{_INDEX}", index)
    return index
