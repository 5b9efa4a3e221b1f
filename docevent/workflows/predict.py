"""`docevent predict`: one record out for each document in, in the same order, shard by shard."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from itertools import chain, islice

import pyarrow as pa

from docevent.distributed import session
from docevent.errors import UserError
from docevent.formats import Shard, writing
from docevent.formats.layout import Labels
from docevent.models import folder
from docevent.models.thresholds import Threshold
from docevent.settings import ResourceSettings
from docevent.storage import Location, absolute
from docevent.workflows.destination import Destination, Target
from docevent.workflows.logs import logging_to, temporary_log
from docevent.workflows.parts import Part, Parts, part_key
from docevent.workflows.progress import Progress

_SHARDS_WORTH_RAY = 4  # on several GPUs; starting Ray and its actors takes longer than fewer do
_SHARDS_IN_AN_SVM_BLOCK = 6  # it finishes one in about the time that Ray takes to hand it over


class _Unreadable(UserError):
    """A fault in an input file."""


@dataclass
class Tally:
    documents: int = 0
    failed: int = 0  # of those, the ones that came back with `error`
    resumed: int = 0  # of those, the ones that an earlier attempt had done
    skipped_files: int = 0  # that an earlier run had finished


def predict(
    model: Location,
    source: Location,
    output: Location,
    format: str = "records",
    given_events: bool = False,
    threshold: Threshold | None = None,
) -> Tally:
    manifest = folder.read_manifest(model)
    stages = folder.stages_of(manifest, given_events)
    given_events = stages[0].section != "detector"
    if given_events and threshold is not None:
        raise UserError("A threshold is for detected events, and here the events are given.")
    recipe = {
        "model": manifest["id"],
        "given": given_events,
        "threshold": threshold,
        "format": format,
    }
    ontology = folder.ontology_of(manifest)
    destination = Destination.of(source, output, recipe, ontology)
    with ExitStack() as stack:
        targets = stack.enter_context(destination.claimed())
        tally = Tally(skipped_files=len(destination.targets) - len(targets))
        parts = Parts(destination.parts)
        finished = {target: parts.finished(target) for target in targets}
        work = [(shard, t.location) for t in targets for shard in t.shards[len(finished[t]) :]]
        if work and given_events:
            _check_has_events(work[0][0], Labels.of(ontology))
        make = partial(_predictor, absolute(model), given_events, threshold)
        fresh = stack.enter_context(closing(_run(make, work, folder.resources_for(stages))))
        faults = []
        for target in targets:
            own = islice(fresh, len(target.shards) - len(finished[target]))
            try:
                contents = _contents(parts, target, finished[target], own, tally)
                destination.write(target, contents)
            except _Unreadable as fault:  # one bad file must not hold up the rest of a feed
                if len(targets) == 1:
                    raise
                faults.append(fault)
                deque(own, maxlen=0)
        if faults:
            raise UserError(f"{faults[0]} Files not done: {len(faults):,} of {len(targets):,}.")
    return tally


def _contents(
    parts: Parts,
    target: Target,
    finished: list[str],
    fresh: Iterator[Part],
    tally: Tally,
) -> Iterator[bytes]:
    for number, part in enumerate(chain(map(parts.load, finished), fresh)):
        if part.fault:
            raise _Unreadable(part.fault)
        if number < len(finished):
            tally.resumed += part.documents
        else:
            parts.keep(target, part)
        tally.documents += part.documents
        tally.failed += part.failed
        yield part.content


def _run(
    make: Callable[[], Callable[[Shard, str], Part]],
    work: Sequence[tuple[Shard, str]],
    wanted: ResourceSettings,
) -> Generator[Part]:
    """Each shard's part in order, by Ray Data where that pays."""
    neural = wanted.gpu is not False
    if not (session.has_cluster() or (len(work) > _SHARDS_WORTH_RAY and neural and _gpus() > 1)):
        function = make()
        yield from (function(*each) for each in work)
        return
    from docevent.distributed import data, placement

    log = temporary_log()
    with logging_to(log) as terminal, Progress(terminal) as progress, session.connected():
        workers = placement.place(wanted)
        shards = 1 if neural else _SHARDS_IN_AN_SVM_BLOCK
        table = pa.Table.from_pylist([asdict(shard) | {"to": to} for shard, to in work])
        with progress.stage(f"Predicting {len(work):,} shards", len(work)) as advance:
            for block in data.map_table(partial(_on_tables, make), table, workers, shards):
                advance(len(block))
                yield from (Part(**row) for row in block.to_pylist())


def _predictor(
    model: str, given_events: bool, threshold: Threshold | None
) -> Callable[[Shard, str], Part]:
    loaded = folder.load(model, given_events)
    if threshold is not None:
        loaded = loaded.with_threshold(threshold)

    def predict_shard(shard: Shard, to: str) -> Part:
        try:
            documents = shard.read(Labels.of(loaded.ontology))
        except UserError as error:
            return Part(fault=str(error))
        results = loaded.predict(documents)
        failed = sum(document.error is not None for document in results)
        content = writing.encoding(to).encode(results)
        return Part(part_key(documents, to), len(results), failed, content)

    return predict_shard


def _on_tables(make: Callable[[], Callable[[Shard, str], Part]]) -> Callable[[pa.Table], pa.Table]:
    function = make()

    def apply(table: pa.Table) -> pa.Table:
        shards = (Shard(**row) for row in table.drop_columns("to").to_pylist())
        parts = map(function, shards, table["to"].to_pylist(), strict=True)
        return pa.Table.from_pylist([*map(asdict, parts)])

    return apply


def _check_has_events(shard: Shard, labels: Labels | None) -> None:
    documents = shard.read(labels)
    if documents and all(document.events is None for document in documents):
        raise UserError(
            f"{shard.location} has no events, and the model is to fill in the arguments of given "
            "ones. Give each document `events`, with a `type` and, if you have it, a `trigger`."
        )


def _gpus() -> int:
    import torch

    return torch.cuda.device_count()
