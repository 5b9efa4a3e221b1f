"""`docevent predict`: one record out for each document in, in the same order."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pyarrow as pa
import torch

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

_DOCUMENTS_WORTH_RAY = 2000  # starting Ray and its actors takes longer than fewer documents do


def predict(
    model: Location, source: Location, output: Location, format: str = "records"
) -> tuple[int, int]:
    """Returns the number of documents, and the number of those that came back with `error`."""
    if lasting(output) == storage.absolute(source):
        raise UserError(
            f"{output} is the input, and its labels would be lost. Name another output."
        )
    folder.read_manifest(model)
    documents = formats.read(source, format)
    if documents and all(document.events is None for document in documents):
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
        many_gpus = torch.cuda.device_count() > 1 and len(documents) > _DOCUMENTS_WORTH_RAY
        if distribute := session.has_cluster() or many_gpus:
            log = Path(tempfile.mkdtemp(prefix="docevent-"), "ray.log")
            stack.enter_context(logging_to(log))
            stack.enter_context(session.connected())
        formats.write(
            counted(predicted(model, documents, ResourceSettings() if distribute else None)), output
        )
    return len(documents), failed


def predicted(
    model: Location, documents: Sequence[Document], resources: ResourceSettings | None
) -> Iterator[Document]:
    """By Ray Data on these resources or, with none, in this process."""
    if resources is None:
        yield from folder.load(model).stream(documents)
        return
    from docevent.distributed import data, placement

    function = partial(_predictor, storage.absolute(model))
    for table in data.map_table(function, parquet.to_table(documents), placement.place(resources)):
        yield from parquet.from_table(table)


def _predictor(location: str) -> Callable[[pa.Table], pa.Table]:
    model = folder.load(location)
    return lambda table: parquet.to_table(model.predict(parquet.from_table(table)))
