"""Words: the units that every span starts and ends at, whatever the tokenizer."""

from collections.abc import Iterable
from typing import NamedTuple

import regex

# A word is a run of letters and digits, or one other character. Scripts written without spaces
# have a boundary after every character, and the cap keeps any word far shorter than a window.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD = regex.compile(
    rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{1,40}}|\S\p{{M}}{{0,8}}", regex.V1
)
_NAME_PART = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{N}+")


class Word(NamedTuple):
    start: int
    end: int
    ids: tuple[int, ...]


def token_ids(words: Iterable[Word]) -> list[int]:
    return [id_ for word in words for id_ in word.ids]


def as_words(label: str) -> str:
    """`Life.Die.n/a` as `life die`, and `PlaceOfArrest` as `place of arrest`."""
    return " ".join(_NAME_PART.findall(regex.sub(r"\bn/a\b", "", label))).lower() or label
