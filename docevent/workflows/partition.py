"""Dividing training documents. An article stays whole, and a summary follows its source."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import sha256

from docevent.records import Document, event_types

_ONE_HELD_OUT_IN = 10


def originals(documents: Iterable[Document]) -> list[Document]:
    return [document for document in documents if document.source_id is None]


def with_summaries(sources: Sequence[Document], documents: Iterable[Document]) -> list[Document]:
    """`sources`, and those of `documents` that summarize one of them."""
    ids = {source.id for source in sources}
    return [*sources, *(document for document in documents if document.source_id in ids)]


def rare(documents: Sequence[Document], below: int) -> list[Document]:
    """Those that have a type with fewer than `below` documents, and no summary here yet."""
    sizes = Counter(name for document in originals(documents) for name in event_types(document))
    summarized = {document.source_id for document in documents}
    return [
        document
        for document in originals(documents)
        if document.id not in summarized and any(sizes[t] < below for t in event_types(document))
    ]


def hold_out(
    documents: Sequence[Document], scorable: Sequence[Document]
) -> tuple[list[Document], list[Document]]:
    """Train, and a dev set of a tenth of each type. A type's only article stays in train."""
    spare, seen = [], set[str]()
    for article, types in _articles_by_type(scorable, seed=0).items():
        if seen >= (labels := set(types) or {""}):
            spare.append(article)
        seen |= labels
    # From the end, where the articles with events are.
    return _divide(documents, set(spare[::-_ONE_HELD_OUT_IN]))


def fold(
    documents: Sequence[Document], number: int, count: int, seed: int
) -> tuple[list[Document], list[Document]]:
    """What a stratified fold trains on, and what it is scored on."""
    return _divide(documents, set(list(_articles_by_type(documents, seed))[number::count]))


def fraction(documents: Sequence[Document], share: float) -> list[Document]:
    """Taken in one fixed order, so that a smaller share lies within every larger one."""
    shuffled = sorted(originals(documents), key=lambda document: _lot(f"fraction {document.id}"))
    return with_summaries(shuffled[: math.ceil(share * len(shuffled))], documents)


def _divide(documents: Sequence[Document], held: set[str]) -> tuple[list[Document], list[Document]]:
    kept = [document for document in originals(documents) if _article(document) not in held]
    held_out = [document for document in originals(documents) if _article(document) in held]
    return with_summaries(kept, documents), held_out


def _articles_by_type(documents: Sequence[Document], seed: int) -> dict[str, list[str]]:
    """Each article's types. Those with the same types stand together, shuffled."""
    types: dict[str, set[str]] = {}
    for document in originals(documents):
        types.setdefault(_article(document), set()).update(event_types(document))
    order = sorted(types, key=lambda article: (sorted(types[article]), _lot(f"{seed} {article}")))
    return {article: sorted(types[article]) for article in order}


def _article(document: Document) -> str:
    return str(document.meta.get("source_url") or document.text or document.title)


def _lot(text: str) -> bytes:
    return sha256(text.encode()).digest()
