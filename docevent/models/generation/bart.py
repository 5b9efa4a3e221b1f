"""BART's decoder, one token at a time, over the weights of a transformers model."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from docevent.models.generation.sequences import branches

type Memory = tuple[Tensor, Tensor | None]  # documents [n, positions, d], and a mask if padded

# A GPU's cache is static. A processor reads all of its cache in each step, since a slice would be
# copied first, so there it grows as needed and sheds the documents that have ended.
_STEPS_IN_A_GROWTH = 12


class BartDecoder:
    """Up to `width` rows belong to a document, and they share all of its keys and values.

    The linear layers see only the live rows. For attention the rows take their places in a grid,
    [documents n, heads h, places, head size e]. The keys of past tokens stay where they were
    written, and a mask tells each row which are its own, so branching copies none of them.
    Each row may have `copies` for a step, as `keep` says. Attention has the memories' dtype.
    """

    def __init__(
        self, bart: Any, memories: Sequence[Memory], width: int, max_length: int, copies: int = 1
    ) -> None:
        self._bart, self._decoder = bart, bart.model.decoder
        self._heads, like = bart.config.decoder_attention_heads, memories[0][0]
        self._width, self._places = width, width * copies
        self._growth = _STEPS_IN_A_GROWTH if like.device.type == "cpu" else max_length
        ends = list(accumulate(len(states) for states, _ in memories))
        self._groups = [range(*bounds) for bounds in zip([0, *ends], ends, strict=False)]
        self._masks = [mask if mask is None else _bias(mask[:, None], like) for _, mask in memories]
        self._cross = [
            [self._keys_and_values(layer.encoder_attn, states) for states, _ in memories]
            for layer in self._decoder.layers
        ]
        self._document = torch.arange(ends[-1], device=like.device)  # of each row
        self._place = torch.zeros_like(self._document)  # within its document
        self._live = set(range(ends[-1]))
        self._cached = self._slot = self._document  # the cache's documents, and each row's there
        shape = 2, ends[-1], self._heads, 0, like.shape[-1] // self._heads
        self._past, self._length = [like.new_zeros(shape) for _ in self._cross], 0
        self._own = like.new_zeros(ends[-1], 0, dtype=torch.bool)  # the keys that each row sees
        self.start_tokens = torch.full_like(self._document, bart.config.decoder_start_token_id)

    def step(self, tokens: Tensor) -> Tensor:
        decoder = self._decoder
        position = decoder.embed_positions.weight[decoder.embed_positions.offset + self._length]
        hidden = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + position)  # [rows, d]
        bias = self._advance()
        for index, layer in enumerate(decoder.layers):
            hidden = layer.self_attn_layer_norm(hidden + self._attend_past(index, hidden, bias))
            hidden = layer.encoder_attn_layer_norm(hidden + self._attend_memory(index, hidden))
            inner = layer.activation_fn(layer.fc1(hidden))
            hidden = layer.final_layer_norm(hidden + layer.fc2(inner))
        return hidden

    def logits(self, hidden: Tensor, among: Tensor | None = None) -> Tensor:
        logits = self._bart.lm_head(hidden).float().add_(self._bart.final_logits_bias)
        return logits if among is None else logits[:, among]

    def keep(self, rows: Tensor, copies: int = 1) -> None:
        document, own = self._document[rows], self._own[rows]
        if self._length and self._places > self._width:  # the copies that lost make way
            old, new = self._newest + self._place[rows], self._newest + _places(document)
            slot = self._slot[rows]
            for past in self._past:
                past[:, slot, :, new] = past[:, slot, :, old]
            own.scatter_(1, old[:, None], False).scatter_(1, new[:, None], True)
        copied = branches(rows, copies)
        self._document, self._own = document[copied], own[copied]
        self._place = _places(self._document)
        if len(self._groups) > 1:
            self._live = set(self._document.tolist())

    @property
    def _newest(self) -> int:
        """Where the keys of the last step start."""
        return (self._length - 1) * self._width

    def _advance(self) -> Tensor:
        """Claim each row's next key, and return what hides the keys of others."""
        if self._length % self._growth == 0:
            self._grow()
        self._length += 1
        self._slot = torch.searchsorted(self._cached, self._document)
        self._own.scatter_(1, self._newest + self._place[:, None], True)
        visible = self._own.new_ones(len(self._cached), self._places, self._own.shape[1])
        visible[self._slot, self._place] = self._own
        return _bias(visible, self._past[0])

    def _grow(self) -> None:
        keys = (self._length + self._growth - 1) * self._width + self._places
        more = keys - self._own.shape[1]
        slots: Tensor | slice = slice(None)
        if len(self._live) < len(self._cached):
            slots = torch.isin(self._cached, self._document)
            self._cached = self._cached[slots]
        for index, past in enumerate(self._past):
            self._past[index] = pad(past[:, slots], (0, 0, 0, more))
        self._own = pad(self._own, (0, more))

    def _attend_past(self, index: int, hidden: Tensor, bias: Tensor) -> Tensor:
        attention = self._decoder.layers[index].self_attn
        keys, values = self._past[index]
        newest = self._slot, slice(None), self._newest + self._place
        keys[newest] = self._by_head(attention.k_proj(hidden))
        values[newest] = self._by_head(attention.v_proj(hidden))
        queries = self._grid(attention.q_proj(hidden), self._slot, len(self._cached))
        read = _attend(queries, keys, values, bias)
        return attention.out_proj(read[self._slot, :, self._place].flatten(1))

    def _attend_memory(self, index: int, hidden: Tensor) -> Tensor:
        attention = self._decoder.layers[index].encoder_attn
        grid = self._grid(attention.q_proj(hidden), self._document, len(self.start_tokens))
        for group, cross, mask in zip(self._groups, self._cross[index], self._masks, strict=True):
            if not self._live.isdisjoint(group):
                queries = grid[group.start : group.stop]
                queries.copy_(_attend(queries, *cross, mask))
        return attention.out_proj(grid[self._document, :, self._place].flatten(1))

    def _keys_and_values(self, attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = (
            project(states).unflatten(-1, (self._heads, -1)).transpose(1, 2)
            for project in (attention.k_proj, attention.v_proj)
        )
        return keys.to(states.dtype).contiguous(), values.to(states.dtype).contiguous()

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.to(self._past[0].dtype).unflatten(-1, (self._heads, -1))

    def _grid(self, rows: Tensor, documents: Tensor, count: int) -> Tensor:
        """The queries, scaled."""
        size = rows.shape[-1] // self._heads
        grid = self._past[0].new_zeros(count, self._heads, self._places, size)
        grid[documents, :, self._place] = self._by_head(rows * size**-0.5)
        return grid


def _places(documents: Tensor) -> Tensor:
    """Each row's number within its document."""
    first = torch.searchsorted(documents, documents)
    return torch.arange(len(documents), device=documents.device) - first


def _bias(visible: Tensor, like: Tensor) -> Tensor:
    """0 or -inf, to add to each head's scores: [n, 1, places, keys]."""
    return torch.where(visible, 0.0, -torch.inf).to(like.dtype)[:, None]


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor | None) -> Tensor:
    if queries.device.type != "cpu":
        return scaled_dot_product_attention(queries, keys, values, bias, scale=1.0)
    # For a few queries, the fused kernel's last bits vary with the thread that runs it, and so
    # with the batch. int8 would magnify that into other tokens.
    scores = queries @ keys.mT
    return (scores if bias is None else scores.add_(bias)).softmax(-1) @ values
