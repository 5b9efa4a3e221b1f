"""T5's tokens, tied to the words of the original text, plus the tokens that the method adds."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer

from docevent.errors import UserError
from docevent.models.pretrained import load_pretrained
from docevent.words import WORD, Word, as_words, token_ids

_SPACE = "▁"


class Vocabulary:
    """Added tokens exist only as ids, so no text can spell one.

    Each word is tokenized alone. Every word boundary is then a token boundary, `</s>` in a text
    is four ordinary words, and even `<unk>` has its place in the text.
    """

    def __init__(self, tokenizer: Tokenizer, roles: Sequence[str]) -> None:
        self._tokenizer = tokenizer
        (self.end,) = tokenizer.encode("").ids  # all that T5 adds to a text is `</s>`
        self.trigger: int = tokenizer.get_vocab_size()
        self.separator = self.trigger + 1
        self.role_ids = {role: self.separator + 1 + i for i, role in enumerate(roles)}
        self.role_names = {id_: role for role, id_ in self.role_ids.items()}

    @classmethod
    def from_pretrained(cls, name: str, roles: Sequence[str]) -> Self:
        kind = load_pretrained(AutoConfig.from_pretrained, name).model_type
        if kind != "t5":
            raise UserError(f"extractor.model must be a T5 or Flan-T5, and {name!r} is a {kind}.")
        return cls(load_pretrained(AutoTokenizer.from_pretrained, name).backend_tokenizer, roles)

    @classmethod
    def load(cls, folder: Path, roles: Sequence[str]) -> Self:
        return cls(Tokenizer.from_file(str(folder / "tokenizer.json")), roles)

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / "tokenizer.json"))

    def words(self, text: str) -> list[Word]:
        """The words of a text, less those that T5 reads as nothing, such as control codes."""
        words = []
        for match in WORD.finditer(text):
            start, end = match.span()
            spaced = start == 0 or text[start - 1].isspace()
            if ids := _word_ids(self._tokenizer, match.group(), spaced):
                words.append(Word(start, end, ids))
        return words

    def encode(self, text: str) -> list[int]:
        return token_ids(self.words(text))

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(list(ids), skip_special_tokens=False).strip()

    def meanings(self) -> dict[int, list[int]]:
        """For each added token, the pretrained tokens whose mean embedding it starts from."""
        # T5's sentinels are familiar to the model as landmarks, and never occur in a text.
        markers = {self.trigger: "<extra_id_0>", self.separator: "<extra_id_1>"}
        return {
            **{
                id_: [self._tokenizer.token_to_id(name) or self.end]
                for id_, name in markers.items()
            },
            **{
                id_: self.encode(as_words(role)) or [self.end]
                for id_, role in self.role_names.items()
            },
        }


@lru_cache(maxsize=200_000)
def _word_ids(tokenizer: Tokenizer, word: str, spaced: bool) -> tuple[int, ...]:
    if tokenizer.normalizer:
        word = tokenizer.normalizer.normalize_str(word)
    if not (pieces := _SPACE.join(word.split())):
        return ()
    return tuple(token.id for token in tokenizer.model.tokenize(_SPACE * spaced + pieces))
