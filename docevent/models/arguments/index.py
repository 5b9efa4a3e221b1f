"""Exact top-k search over the demonstrations."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from docevent.models.arguments.articles import Articles
from docevent.models.embedding import Embed
from docevent.records import Document

_QUERIES_AT_ONCE = 256  # bounds the scores in memory to this many rows


class Query(NamedTuple):
    text: str
    document: Document


@dataclass(frozen=True)
class Index:
    demonstrations: Sequence[Sequence[int]]
    sources: np.ndarray  # for each demonstration, its document's number in `articles`
    articles: Articles
    vectors: np.ndarray  # [demonstrations, dimensions]; no dimensions if the choice is random

    def search(self, queries: Sequence[Query], k: int, embed: Embed | None) -> list[list[int]]:
        """For each query, the `k` best demonstrations from outside its own article."""
        if not self.demonstrations:
            return [[] for _ in queries]
        neighbours = []
        document, own = None, np.empty(0, bool)
        for query, scores in zip(queries, self._scores(queries, embed), strict=True):
            if query.document is not document:
                document = query.document
                own = np.isin(self.sources, self.articles.shared_with(document))
            scores[own] = -np.inf
            best = np.argpartition(-scores, min(k, len(scores)) - 1)[:k]
            best = best[np.lexsort((best, -scores[best]))]
            neighbours.append(best[~own[best]].tolist())
        return neighbours

    def _scores(self, queries: Sequence[Query], embed: Embed | None) -> Iterator[np.ndarray]:
        if embed is None:
            # Seeded by the query, so that a document's draw does not depend on its batch.
            for query in queries:
                seed = [zlib.crc32(text.encode()) for text in (query.text, query.document.text)]
                yield np.random.default_rng(seed).random(len(self.demonstrations))
            return
        for start in range(0, len(queries), _QUERIES_AT_ONCE):
            texts = [query.text for query in queries[start : start + _QUERIES_AT_ONCE]]
            yield from embed(texts) @ self.vectors.T

    def save(self, folder: Path) -> None:
        arrays: dict[str, np.ndarray] = {
            "ids": np.array([id_ for ids in self.demonstrations for id_ in ids], dtype=np.int32),
            "ends": np.cumsum([len(ids) for ids in self.demonstrations], dtype=np.int64),
            "sources": self.sources,
            "hashes": self.articles.hashes,
            "owners": self.articles.owners,
            "vectors": self.vectors,
        }
        save_file(arrays, folder / "index.safetensors")

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = load_file(folder / "index.safetensors")
        demonstrations = [ids.tolist() for ids in np.split(arrays["ids"], arrays["ends"])[:-1]]
        articles = Articles(arrays["hashes"], arrays["owners"])
        return cls(demonstrations, arrays["sources"], articles, arrays["vectors"])
