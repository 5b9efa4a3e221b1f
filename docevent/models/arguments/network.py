"""T5 whose decoder also attends to demonstrations (equations 2, 3 and 7)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import T5ForConditionalGeneration

from docevent.models.arguments.sampling import pseudo_demonstrations
from docevent.models.devices import encoder_tokens, map_by_length, pad, pad_ids
from docevent.models.pretrained import load_pretrained
from docevent.settings import T5Settings

_IGNORED_LABEL = -100


@dataclass(frozen=True)
class Example:
    """What the network sees of one event. `neighbours` are indices of demonstrations."""

    ids: Sequence[int]
    schema_length: int
    neighbours: Sequence[int]
    target: Sequence[int] = ()

    @property
    def length(self) -> int:
        return len(self.ids)

    @property
    def weight(self) -> int:
        return len(self.target)


class RetrievalT5(nn.Module):
    def __init__(
        self, t5: Any, demonstrations: Sequence[Sequence[int]], settings: T5Settings
    ) -> None:
        super().__init__()
        self.t5 = t5
        self.demonstrations = demonstrations
        self.settings = settings
        self.pooled = settings.demonstrations == "hybrid"
        self.bank: dict[int, Tensor] = {}  # detached encodings: [tokens, d], or [1, d] if pooled

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The negative log-likelihood, summed over all target tokens."""
        memory, mask = self.memory(examples)
        targets, real = pad_ids([example.target for example in examples], self.t5.device)
        mean = self.t5(
            encoder_outputs=(memory,),
            attention_mask=mask,
            labels=targets.masked_fill(~real, _IGNORED_LABEL),
            use_cache=False,
        ).loss
        return mean * real.sum()

    def memory(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """`[h_d; h_e; h_x]`, or `[v; h_e; h_x]` in Setting 3, with its mask."""
        states, mask = pad(self._encode([example.ids for example in examples]))
        wanted = [index for example in examples for index in example.neighbours]
        if not wanted:
            return states, mask
        encodings = iter(self._banked(wanted) if self.settings.uses_bank else self._exact(wanted))
        nothing = states[0, :0]
        cues, cue_mask = pad(
            [torch.cat([nothing, *(next(encodings) for _ in e.neighbours)]) for e in examples]
        )
        if self.pooled:
            lengths = torch.tensor([e.schema_length for e in examples], device=mask.device)
            noise = self.training and self.settings.noise
            cues = pseudo_demonstrations(states, mask, lengths, cues, noise)
        return torch.cat([cues, states], dim=1), torch.cat([cue_mask, mask], dim=1)

    @torch.no_grad()
    def constant_encodings(self, indices: Sequence[int]) -> list[Tensor]:
        """Demonstrations as the bank holds them: detached, and encoded without dropout."""
        training = self.training
        self.eval()
        encodings = self._exact(indices)
        self.train(training)
        return encodings

    def _banked(self, indices: list[int]) -> list[Tensor]:
        if missing := sorted({index for index in indices if index not in self.bank}):
            self.bank.update(zip(missing, self.constant_encodings(missing), strict=True))
        return [self.bank[index] for index in indices]

    def _exact(self, indices: Sequence[int]) -> list[Tensor]:
        return self._encode([self.demonstrations[index] for index in indices], self.pooled)

    def _encode(self, sequences: Sequence[Sequence[int]], pooled: bool = False) -> list[Tensor]:
        """Each sequence's token states, without padding, or their mean: [tokens or 1, d]."""

        def encode(batch: list[Sequence[int]]) -> list[Tensor]:
            ids, mask = pad_ids(batch, self.t5.device)
            states = self.t5.encoder(input_ids=ids, attention_mask=mask).last_hidden_state.float()
            rows = [row[: len(sequence)] for row, sequence in zip(states, batch, strict=True)]
            return [row.mean(0, keepdim=True) for row in rows] if pooled else rows

        return map_by_length(encode, sequences, len, encoder_tokens(self.t5))


def load_t5(name: str, dropout: float) -> Any:
    load = T5ForConditionalGeneration.from_pretrained
    return load_pretrained(load, name, dropout_rate=dropout, dtype=torch.float32)


@torch.no_grad()
def add_tokens(t5: Any, meanings: dict[int, list[int]]) -> None:
    """Start each added token, in and out, from the mean embedding of the tokens that it means."""
    # `resize_token_embeddings` would tie Flan-T5's separate output matrix to its input matrix.
    size = max(meanings) + 1
    for weight in {t5.shared.weight, t5.lm_head.weight}:
        means = torch.stack([weight[ids].mean(0) for _, ids in sorted(meanings.items())])
        weight.data = torch.cat([weight[: min(meanings)], means])
    t5.config.vocab_size = t5.shared.num_embeddings = t5.lm_head.out_features = size
