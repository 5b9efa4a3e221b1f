"""All that training needs to go on from a step as if it had never stopped."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from docevent.training import workers

MODEL = "model"  # the part of a checkpoint that the learner saves
_STATE = "state.pt"


@contextmanager
def saved(learner: Any, state: dict[str, Any]) -> Iterator[Path | None]:
    """A temporary folder that holds the checkpoint. Only the first worker has one."""
    if workers.rank() > 0:
        yield None
        return
    with tempfile.TemporaryDirectory() as name:
        learner.save(Path(name, MODEL))
        torch.save(state, Path(name, _STATE))
        yield Path(name)


def state_of(checkpoint: Path, device: torch.device) -> dict[str, Any]:
    return torch.load(checkpoint / _STATE, map_location=device, weights_only=True)
