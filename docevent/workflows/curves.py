"""Training curves, in the files that TensorBoard reads."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from docevent import storage

if TYPE_CHECKING:  # it imports torch, which `predict` and `report` may not need
    from docevent.training.loop import Step

LOSS, DEV = "train/loss", "dev/f1"


class CurveWriter:
    def __init__(self, folder: Path) -> None:
        from tensorboardX import SummaryWriter

        self._writer = SummaryWriter(str(folder), flush_secs=10)

    def add(self, step: Step) -> None:
        training = {LOSS: step.loss, "train/learning_rate": step.rate}
        for tag, value in (training if step.dev is None else {DEV: step.dev}).items():
            self._writer.add_scalar(tag, value, step.number)

    def close(self) -> None:
        self._writer.close()


def read_curves(folder: str) -> dict[tuple[str, str], dict[int, float]]:
    """By stage and tag. A resumed run adds a file, whose steps replace those that it did again."""
    curves: dict[tuple[str, str], dict[int, float]] = {}
    for name, file in storage.files(folder).items():
        stage = " ".join(PurePosixPath(name).parent.parts)
        for step, tag, value in _scalars(storage.read_bytes(file.location)):
            curves.setdefault((stage, tag), {})[step] = value
    return curves


def _scalars(events: bytes) -> Iterator[tuple[int, str, float]]:
    """Of a TensorBoard file: each record is a length, a checksum, an event and a checksum."""
    from tensorboardX.proto.event_pb2 import Event

    start = 12
    while start < len(events):
        (length,) = struct.unpack_from("<Q", events, start - 12)
        if start + length <= len(events):  # a killed run may have cut its last one
            event = Event.FromString(events[start : start + length])
            yield from ((event.step, each.tag, each.simple_value) for each in event.summary.value)
        start += length + 16
