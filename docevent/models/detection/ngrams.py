"""How often each run of words stands in each text."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

type Count = Callable[[Sequence[str]], sparse.csr_matrix]  # [texts, terms]

# scikit-learn's words, except that scripts with no spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, kana and Han
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{2,}}")


def counter(terms: list[str], longest: int) -> Count:
    options = {"token_pattern": _WORD.pattern, "ngram_range": (1, longest)}
    return CountVectorizer(vocabulary=terms, **options).transform


class KnownCounts:
    """The terms that are in at least `least` of some texts, and their counts in those texts."""

    def __init__(self, texts: Sequence[str], longest: int, least: int) -> None:
        self._rows = {text: row for row, text in enumerate(texts)}
        terms, counts = zip(*_frequent(texts, longest, least), strict=True)
        self.terms: list[str] = list(chain(*terms))
        self._counts = sparse.hstack(counts, "csr")

    def __call__(self, texts: Sequence[str], terms: np.ndarray | None = None) -> sparse.csr_matrix:
        counts = self._counts[[self._rows[text] for text in texts]]
        return counts if terms is None else counts[:, terms]


def _frequent(
    texts: Sequence[str], longest: int, least: int
) -> Iterator[tuple[list[str], sparse.csr_matrix]]:
    """Terms and their counts, for each length. A run is a number until it proves frequent.

    scikit-learn spells out every run, and most of them occur once.
    """
    numbers = defaultdict[str, int](count().__next__)
    rows = [np.array([numbers[w] for w in _WORD.findall(text.lower())], np.int64) for text in texts]
    words, names, sizes = np.concatenate(rows), list(numbers), [len(row) for row in rows]
    owners, ends = np.repeat(np.arange(len(rows)), sizes), np.cumsum(sizes)
    # Where each run stops, and which of the terms it is. They grow from the empty run.
    stops, runs, terms = np.arange(len(words)), np.zeros_like(words), [""]
    for _ in range(longest):
        longer, runs = np.unique(runs * len(names) + words[stops], return_inverse=True)
        shape = len(texts), len(longer)
        counts = sparse.csr_matrix((np.ones(len(runs), np.int32), (owners[stops], runs)), shape)
        kept = counts.getnnz(axis=0) >= least
        pairs = (divmod(run, len(names)) for run in longer[kept].tolist())
        terms = [f"{terms[start]} {names[word]}".lstrip() for start, word in pairs]
        yield terms, counts[:, kept]
        growing = kept[runs] & (stops + 1 < ends[owners[stops]])
        stops, runs = stops[growing] + 1, (kept.cumsum() - 1)[runs[growing]]
