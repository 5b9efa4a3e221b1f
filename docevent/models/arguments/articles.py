"""Tells which training documents come from the same article as a given document."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from docevent.records import Document

SHARED_RUN = 20  # words; RAMS cuts overlapping passages from one article

_POWERS = np.array([pow(0x100000001B3, i, 2**64) for i in range(SHARED_RUN)], dtype=np.uint64)


def fingerprints(document: Document) -> np.ndarray:
    """Hashes of the text, the source URL and each run of words. One in common means one article."""
    words = document.text.lower().split()
    url = document.meta.get("source_url")
    wholes = [" ".join(words), f"\n{url}"] if url else [" ".join(words)]
    digests = b"".join(blake2b(whole.encode(), digest_size=8).digest() for whole in wholes)
    hashes = np.frombuffer(digests, dtype="<u8")
    if len(words) >= SHARED_RUN:
        codes = np.array([zlib.crc32(word.encode()) for word in words], dtype=np.uint64)
        hashes = np.concatenate([hashes, sliding_window_view(codes, SHARED_RUN) @ _POWERS])
    return np.unique(hashes)


@dataclass(frozen=True)
class Articles:
    """All fingerprints of some documents, sorted, each beside the number of its document."""

    hashes: np.ndarray
    owners: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Document]) -> Self:
        each = [fingerprints(document) for document in documents]
        hashes = np.concatenate([np.empty(0, np.uint64), *each])
        owners = np.repeat(np.arange(len(each), dtype=np.int32), [len(row) for row in each])
        order = hashes.argsort(kind="stable")
        return cls(hashes[order], owners[order])

    def shared_with(self, document: Document) -> np.ndarray:
        """The numbers of the documents from this document's article."""
        own = fingerprints(document)
        starts, stops = (self.hashes.searchsorted(own, side) for side in ("left", "right"))
        hits = [self.owners[start:stop] for start, stop in zip(starts, stops, strict=True)]
        return np.unique(np.concatenate(hits))
