"""Dividing training documents. An article stays whole, and a summary follows its source."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import chain

from scipy.cluster.hierarchy import DisjointSet

from docevent.copies import near_copies
from docevent.records import Document, event_types

type Article = list[Document]  # copies and near-copies, or passages with one source URL

_ONE_HELD_OUT_IN = 10


def originals(documents: Iterable[Document]) -> list[Document]:
    return [document for document in documents if document.source_id is None]


def with_summaries(sources: Sequence[Document], documents: Iterable[Document]) -> list[Document]:
    """`sources`, and those of `documents` that summarize one of them."""
    ids = {source.id for source in sources}
    return [*sources, *(document for document in documents if document.source_id in ids)]


def rare(
    documents: Iterable[Document], below: int, held_out: Iterable[Document] = ()
) -> list[Document]:
    """Those that have a type with fewer than `below` documents, and no summary here yet.

    `held_out` counts towards the types' sizes, so that they are those of the user's file.
    This passes over `documents` twice, and holds only the rare ones.
    """
    sizes, summarized = Counter[str](), set()
    for document in chain(documents, held_out):
        if document.source_id is None:
            sizes.update(event_types(document))
        summarized.add(document.source_id)
    return [
        document
        for document in documents
        if document.source_id is None
        and document.id not in summarized
        and any(sizes[name] < below for name in event_types(document))
    ]


def hold_out(
    documents: Sequence[Document], scorable: Sequence[Document]
) -> tuple[list[Document], list[Document]]:
    """Train, and a dev set of a tenth of each type. A type's only article stays in train."""
    spare, seen, candidates = [], set[str](), {document.id for document in scorable}
    for article in _articles(documents, seed=0):
        types = set(_types(article)) or {""}
        if seen >= types and any(document.id in candidates for document in article):
            spare.append(article)
        seen |= types
    return _divide(documents, spare[::-_ONE_HELD_OUT_IN])  # those with events are at the end


def folds(
    documents: Sequence[Document], count: int, seed: int
) -> list[tuple[list[Document], list[Document]]]:
    """What each stratified fold trains on, and what it is scored on."""
    articles = _articles(documents, seed)
    return [_divide(documents, articles[number::count]) for number in range(count)]


def fraction(documents: Sequence[Document], share: float) -> list[Document]:
    """Taken in one fixed order, so that a smaller share lies within every larger one."""
    shuffled = sorted(originals(documents), key=lambda document: _lot(f"fraction {document.id}"))
    return with_summaries(shuffled[: math.ceil(share * len(shuffled))], documents)


def _divide(
    documents: Sequence[Document], articles: list[Article]
) -> tuple[list[Document], list[Document]]:
    held = {document.id for article in articles for document in article}
    kept = [document for document in originals(documents) if document.id not in held]
    return with_summaries(kept, documents), [d for d in documents if d.id in held]


def _articles(documents: Sequence[Document], seed: int) -> list[Article]:
    """Those with the same types stand together, shuffled."""
    sources = originals(documents)
    linked = DisjointSet(document.id for document in sources)
    first: dict[str, str] = {}
    for document in sources:
        for mark in _marks(document):
            linked.merge(first.setdefault(mark, document.id), document.id)
    for one, other in _copies(tuple(source.text for source in sources)):
        linked.merge(sources[one].id, sources[other].id)
    articles: dict[str, Article] = {}
    for document in sources:
        articles.setdefault(linked[document.id], []).append(document)
    return sorted(articles.values(), key=lambda a: (_types(a), _lot(f"{seed} {a[0].id}")))


@lru_cache(maxsize=1)  # the folds are made once to be checked, and again to be trained
def _copies(texts: tuple[str, ...]) -> list[tuple[int, int]]:
    return list(near_copies(texts))


def _marks(document: Document) -> list[str]:
    url = str(document.meta.get("source_url"))
    is_url = "." in url  # and not a filler such as N/A
    return [f"text {document.text or document.title}", *[f"url {url}"] * is_url]


def _types(article: Article) -> list[str]:
    return sorted(frozenset[str]().union(*map(event_types, article)))


def _lot(text: str) -> bytes:
    return sha256(text.encode()).digest()
