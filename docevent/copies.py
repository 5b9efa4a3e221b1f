"""Texts that are nearly the same, such as one wire story in two papers."""

import re
import zlib
from collections.abc import Iterator, Sequence

import numpy as np

_RUN = 3  # words; texts are compared by the runs that they have
_LEAST_SHARED = 0.6  # of all the runs that either has
_BANDS, _ROWS = 32, 4  # of MinHash, which then misses one such pair in a hundred
_WORD = re.compile(r"[^\W\u2e80-\u9fff]+|\w")  # Chinese and Japanese by the character
_MULTIPLIERS = np.random.default_rng(0).integers(2**63, size=_BANDS * _ROWS, dtype=np.uint64) | 1


def near_copies(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs of numbers that link each text to an earlier one like it, in linear time."""
    runs = list(map(_runs, texts))
    first: dict[tuple[int, bytes], int] = {}
    for number, own in enumerate(runs):
        if own.size:
            bands = _signature(own).reshape(_BANDS, _ROWS)
            alike = {first.setdefault((i, band.tobytes()), number) for i, band in enumerate(bands)}
            for earlier in sorted(alike - {number}):
                shared = np.intersect1d(own, runs[earlier], assume_unique=True).size
                if shared >= _LEAST_SHARED * (own.size + runs[earlier].size - shared):
                    yield earlier, number


def _runs(text: str) -> np.ndarray:
    words = _WORD.findall(text.casefold())
    runs = zip(*(words[start:] for start in range(min(_RUN, len(words)))), strict=False)
    return np.unique(np.fromiter(map(zlib.crc32, map(str.encode, map(" ".join, runs))), np.uint32))


def _signature(runs: np.ndarray) -> np.ndarray:
    parts = np.array_split(runs.astype(np.uint64), 1 + runs.size // 4096)  # to bound the memory
    return np.min([(part[:, None] * _MULTIPLIERS).min(0) for part in parts], axis=0)
