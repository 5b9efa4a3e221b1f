"""Head words, from spaCy's English parser, which is loaded only once a head is needed."""

from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any

from docevent.records import Span

MODEL = "en_core_web_sm"

# A text is parsed in fixed blocks of characters, each with a margin of context. Neighbouring
# spans then share a parse, and a span's head never depends on what else was predicted.
BLOCK = 1000
MARGIN = 250
LONGEST_SPAN = 5000  # of a longer span, only the beginning is read


def heads_available() -> bool:
    """Whether spaCy and its English model are installed. Neither is imported."""
    return all(find_spec(name) is not None for name in ("spacy", MODEL))


def same_head(text: str, one: Span, other: Span) -> bool:
    # A head lies inside its span, so only spans that partly overlap need a parse.
    if one.end <= other.start or other.end <= one.start:
        return False
    return one == other or head(text, one) == head(text, other)


def head(text: str, span: Span) -> int:
    """The offset in `text` of the span's word that is nearest the root of its sentence."""
    end = min(span.end, span.start + LONGEST_SPAN)
    left = max(span.start // BLOCK * BLOCK - MARGIN, 0)
    right = ((end - 1) // BLOCK + 1) * BLOCK + MARGIN
    words = _parse(text[left:right]).char_span(
        span.start - left, end - left, alignment_mode="expand"
    )
    return left + words.root.idx if words else span.start


@lru_cache(maxsize=256)
def _parse(passage: str) -> Any:
    return _parser()(passage)


@cache
def _parser() -> Any:
    import spacy

    return spacy.load(MODEL, exclude=["attribute_ruler", "lemmatizer", "ner", "senter", "tagger"])
