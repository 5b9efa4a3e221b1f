"""Text as the input of any encoder, with every token tied to a word of the original."""

from collections.abc import Sequence
from functools import lru_cache
from unicodedata import normalize

from tokenizers import Tokenizer

from docevent.models.windows import Window
from docevent.words import WORD, Word, token_ids

_MOST_TOKENS_IN_A_WORD = 8  # so that a word in an unknown script cannot fill a window


class Reader:
    """Each word is tokenized alone, as if a space stood before it.

    No text can then spell a special token, and a model that learnt from a corpus of spaced
    tokens (`Monday .`) reads raw text (`Monday.`) just the same.
    """

    def __init__(self, tokenizer: Tokenizer, window: int) -> None:
        self._backend = tokenizer
        self._backend.no_padding()
        self._backend.no_truncation()
        self._ids = lru_cache(maxsize=200_000)(self._word_ids)

        pair = self._backend.encode("a", "a")
        first, second = (pair.sequence_ids.index(side) for side in (0, 1))
        self._opening, self._closing = pair.ids[:first], pair.ids[second + 1 :]
        self._middle = pair.ids[first + 1 : second]
        self.passage_type: int = pair.type_ids[second]
        self.prompt_start = first
        self.room = window - (len(pair.ids) - 2)

    def read(self, text: str) -> Window:
        words = (Word(*match.span(), self._ids(match.group())) for match in WORD.finditer(text))
        return Window(text, [word for word in words if word.ids])

    def encode(self, text: str) -> list[int]:
        return token_ids(self.read(text).words)

    def frame(self, prompt: Sequence[int], passage: Sequence[int]) -> tuple[list[int], int]:
        """Both in the encoder's own special tokens, and the position where the passage starts."""
        head = [*self._opening, *prompt, *self._middle]
        return [*head, *passage, *self._closing], len(head)

    def _word_ids(self, word: str) -> tuple[int, ...]:
        encoding = self._backend.encode(f" {normalize('NFC', word)}", add_special_tokens=False)
        return tuple(encoding.ids[:_MOST_TOKENS_IN_A_WORD])
