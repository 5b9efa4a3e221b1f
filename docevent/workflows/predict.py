"""`docevent predict`: one record out for each document in, in the same order."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from docevent import formats, storage
from docevent.distributed import session
from docevent.errors import UserError
from docevent.formats import parquet
from docevent.models import folder
from docevent.records import Document
from docevent.settings import ResourceSettings
from docevent.storage import Location
from docevent.workflows.logs import logging_to
from docevent.workflows.output import lasting

if TYPE_CHECKING:
    from docevent.distributed.placement import Placement
    from docevent.models.detection.decision import Threshold

_DOCUMENTS_WORTH_RAY = 2000  # starting Ray and its actors takes longer than fewer documents do


def predict(
    model: Location,
    source: Location,
    output: Location,
    format: str = "records",
    given_events: bool = False,
    threshold: Threshold | None = None,
) -> tuple[int, int]:
    """Returns the number of documents, and the number of those that came back with `error`."""
    if lasting(output) == storage.absolute(source):
        raise UserError(
            f"{output} is the input, and its labels would be lost. Name another output."
        )
    stages = folder.read_manifest(model)["job"]
    if given_events and not stages["extractor"]:
        raise UserError(f"{model} only detects events, so it cannot fill in given ones.")
    documents = formats.read(source, format)
    if not stages["detector"] and documents and all(d.events is None for d in documents):
        raise UserError(
            f"{source} has no events, and this model only fills in the arguments of given ones. "
            "Give each document `events`, each with a `type` and, if you have it, a `trigger`."
        )
    failed = 0

    def counted(results: Iterator[Document]) -> Iterator[Document]:
        nonlocal failed
        for document in results:
            failed += document.error is not None
            yield document

    with ExitStack() as stack:
        placement = None
        if session.has_cluster() or (len(documents) > _DOCUMENTS_WORTH_RAY and _gpus() > 1):
            from docevent.distributed.placement import place

            if threshold is not None:  # a wrong one fails here, in a sentence, not in every actor
                folder.load(model, threshold)
            log = Path(tempfile.mkdtemp(prefix="docevent-"), "ray.log")
            stack.enter_context(logging_to(log))
            stack.enter_context(session.connected())
            placement = place(ResourceSettings())
        formats.write(counted(predicted(model, documents, placement, threshold)), output)
    return len(documents), failed


def predicted(
    model: Location,
    documents: Sequence[Document],
    placement: Placement | None,
    threshold: Threshold | None = None,
) -> Iterator[Document]:
    """By Ray Data on these workers or, with none, in this process."""
    if placement is None:
        yield from folder.load(model, threshold).stream(documents)
        return
    from docevent.distributed import data

    function = partial(_predictor, storage.absolute(model), threshold)
    for table in data.map_table(function, parquet.to_table(documents), placement):
        yield from parquet.from_table(table)


def _predictor(location: str, threshold: Threshold | None) -> Callable[[pa.Table], pa.Table]:
    model = folder.load(location, threshold)
    return lambda table: parquet.to_table(model.predict(parquet.from_table(table)))


def _gpus() -> int:
    import torch

    return torch.cuda.device_count()
