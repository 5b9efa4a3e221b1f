"""`docevent augment`, and the same step within training: summaries of the rare types' documents."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import pyarrow as pa

from docevent import formats
from docevent.distributed.session import is_submitted_job
from docevent.errors import UserError
from docevent.records import Document, Event, event_types, titled_text
from docevent.settings import AugmentSettings, Job
from docevent.workflows.output import SUMMARIES, claimed
from docevent.workflows.partition import rare
from docevent.workflows.run import Run, for_workers, running
from docevent.workflows.splits import Splits, stream_train
from docevent.workflows.summary_store import SummaryStore

# A block is stored as soon as it is done, so an interruption costs about a minute.
_BLOCK_ON_CPU = 32
_BLOCK_ON_GPU = 1024


def augment(job: Job) -> list[Document]:
    """Returns the summaries that it wrote to the output folder."""
    train, digest = stream_train(job)
    with claimed(job, [digest], "augment") as output, running(output) as run:
        job = for_workers(job)
        assert job.augment
        written = _summarize(run, job, job.augment, train)
        formats.write(written, f"{output}/{SUMMARIES}")
    return written


def augmented(run: Run, job: Job, splits: Splits) -> list[Document]:
    """The training documents, and then the summaries that the job asks for."""
    return splits.train + summaries(run, job, splits)


def summaries(run: Run, job: Job, splits: Splits) -> list[Document]:
    if not (settings := job.augment):
        return []
    key = "summaries", job.data, settings
    return run.once(key, partial(_summarize, run, job, settings, splits.train, splits.held_out))


def _summarize(
    run: Run,
    job: Job,
    settings: AugmentSettings,
    train: Iterable[Document],
    held_out: Iterable[Document] = (),
) -> list[Document]:
    candidates = rare(train, settings.below, held_out)
    run.note(f"{len(candidates):,} training documents are of types with under {settings.below:,}.")
    for id_, copies in Counter(document.id for document in candidates).items():
        if copies > 1:
            raise UserError(f"Two training documents have the id {id_!r}.")
    sources = _long_enough(run, settings, candidates) if candidates else []
    # The cache of a cluster's head goes with the cluster.
    spare = f"{run.output}/summary-store" if is_submitted_job() and not settings.store else None
    store = SummaryStore(settings, spare)
    texts = set(map(titled_text, sources))
    if stored := sum(text in store for text in texts):
        run.note(f"{stored:,} texts already have stored summaries.")
    if missing := [text for text in texts if text not in store]:
        _fill(store, run, job, settings, missing)
    if few := sum(len(store[titled_text(source)]) < settings.summaries for source in sources):
        run.note(f"{few:,} documents got fewer than {settings.summaries} distinct summaries.")
    written = [
        _summary(source, number, text)
        for source in sources
        for number, text in enumerate(store[titled_text(source)], start=1)
    ]
    for id_ in {summary.id for summary in written}.intersection(d.id for d in train):
        raise UserError(f"A summary needs the id {id_!r}, which a training document has.")
    return written


def _long_enough(run: Run, settings: AugmentSettings, documents: list[Document]) -> list[Document]:
    """BART invents a story for a text that is shorter than a summary."""
    from docevent.models.summarizer import load_tokenizer

    tokenizer = load_tokenizer(settings)
    kept, counts = [], Counter[str]()
    for document in documents:
        if not document.text.strip():
            counts["are empty, and are not summarized"] += 1
        elif len(tokenizer.tokenize(document.text)) < settings.shortest_input:
            counts[f"have under {settings.shortest_input} tokens, and are not summarized"] += 1
        else:
            kept.append(document)
            if len(tokenizer.encode(titled_text(document))) > settings.input_length:
                counts[f"are summarized from their first {settings.input_length:,} tokens"] += 1
    run.note(*(f"{count:,} of them {fate}." for fate, count in sorted(counts.items())))
    return kept


def _fill(
    store: SummaryStore, run: Run, job: Job, settings: AugmentSettings, texts: Sequence[str]
) -> None:
    from docevent.distributed import data

    placement = run.place(job.resources)
    table = pa.table({"text": sorted(texts, key=lambda text: (-len(text), text))})
    rows = _BLOCK_ON_GPU if placement.gpu else _BLOCK_ON_CPU
    with run.progress.stage(f"Summarizing {len(texts):,} texts", len(texts)) as advance:
        for block in data.map_table(partial(_summarizer, settings), table, placement, rows):
            store.add({row["text"]: row["summaries"] for row in block.to_pylist()})
            advance(len(block))


def _summarizer(settings: AugmentSettings) -> Callable[[pa.Table], pa.Table]:
    from docevent.models.summarizer import Summarizer

    summarize = Summarizer(settings)
    return lambda table: table.append_column(
        "summaries", pa.array(summarize(table["text"].to_pylist()), pa.list_(pa.string()))
    )


def _summary(source: Document, number: int, text: str) -> Document:
    """It keeps its source's title and types. Triggers and arguments would point at nothing."""
    events = tuple(map(Event, sorted(event_types(source))))
    return Document(
        f"{source.id}-summary-{number}", text, source.title, events, source_id=source.id
    )
