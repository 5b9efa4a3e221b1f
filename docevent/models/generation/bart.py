"""BART's decoder, one token at a time, over the weights of a transformers model."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from docevent.models.generation.sequences import branches

Memory = tuple[Tensor, Tensor | None]  # encoded documents [n, positions, d], and a mask if padded


class BartDecoder:
    """Up to `width` rows belong to a document, and they share all of its keys and values.

    The linear layers see only the live rows. For attention the rows take their places in a grid,
    [documents n, heads h, width w, head size e]. The keys of past tokens stay where they were
    written, and a mask tells each row which are its own, so branching copies none of them.
    Attention is computed in the type of the memories.
    """

    def __init__(
        self, bart: Any, memories: Sequence[Memory], width: int, max_length: int, copies: int = 1
    ) -> None:
        self._bart, self._decoder = bart, bart.model.decoder
        self._heads, self._dtype = bart.config.decoder_attention_heads, memories[0][0].dtype
        self._width, self._places = width, width * copies
        ends = list(accumulate(len(states) for states, _ in memories))
        self._groups = [range(*bounds) for bounds in zip([0, *ends], ends, strict=False)]
        self._masks = [
            m if m is None else m[:, None, None].to(self._dtype).log() for _, m in memories
        ]
        self._cross = [
            [self._keys_and_values(layer.encoder_attn, states) for states, _ in memories]
            for layer in self._decoder.layers
        ]
        like = self._cross[0][0][0]
        keys = max_length * width + self._places
        self._past = like.new_empty(
            len(self._cross), 2, ends[-1], self._heads, keys, like.shape[-1]
        )
        self._length = 0
        self._document = torch.arange(ends[-1], device=like.device)  # of each row
        self._own = like.new_zeros(ends[-1], keys, dtype=torch.bool)  # the keys that each row sees
        self._place, self._live = torch.zeros_like(self._document), set(range(ends[-1]))
        self.start_tokens = torch.full_like(self._document, bart.config.decoder_start_token_id)

    def step(self, tokens: Tensor) -> Tensor:
        decoder = self._decoder
        position = decoder.embed_positions.weight[decoder.embed_positions.offset + self._length]
        hidden = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + position)  # [rows, d]
        visible = self._advance()
        for index, layer in enumerate(decoder.layers):
            hidden = layer.self_attn_layer_norm(hidden + self._attend_past(index, hidden, visible))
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
            start = (self._length - 1) * self._width
            old, new = start + self._place[rows], start + _places(document)
            self._past[:, :, document, :, new] = self._past[:, :, document, :, old]
            own.scatter_(1, old[:, None], False).scatter_(1, new[:, None], True)
        copied = branches(rows, copies)
        self._document, self._own = document[copied], own[copied]
        self._place = _places(self._document)
        if len(self._groups) > 1:
            self._live = set(self._document.tolist())

    def _advance(self) -> Tensor:
        """Return what each place adds to its scores, to see its own keys only: [n, 1, w, keys]."""
        start = self._length * self._width
        self._length += 1
        self._own.scatter_(1, start + self._place[:, None], True)
        seen = self._own[:, : start + self._places]
        visible = seen.new_ones(self._past.shape[2], self._places, seen.shape[1])
        visible[self._document, self._place] = seen
        return visible.to(self._dtype).log()[:, None]

    def _attend_past(self, index: int, hidden: Tensor, visible: Tensor) -> Tensor:
        attention = self._decoder.layers[index].self_attn
        keys, values = self._past[index, ..., : visible.shape[-1], :]
        keys[:, :, -self._places :] = self._grid(attention.k_proj(hidden))
        values[:, :, -self._places :] = self._grid(attention.v_proj(hidden))
        read = _attend(self._grid(attention.q_proj(hidden)), keys, values, visible)
        return attention.out_proj(self._rows(read))

    def _attend_memory(self, index: int, hidden: Tensor) -> Tensor:
        attention = self._decoder.layers[index].encoder_attn
        grid = self._grid(attention.q_proj(hidden))
        for group, cross, mask in zip(self._groups, self._cross[index], self._masks, strict=True):
            if not self._live.isdisjoint(group):
                queries = grid[group.start : group.stop]
                queries.copy_(_attend(queries, *cross, mask))
        return attention.out_proj(self._rows(grid))

    def _keys_and_values(self, attention: Any, states: Tensor) -> tuple[Tensor, Tensor]:
        keys, values = (
            project(states)
            .unflatten(-1, (self._heads, -1))
            .transpose(1, 2)
            .to(self._dtype)
            .contiguous()
            for project in (attention.k_proj, attention.v_proj)
        )
        return keys, values

    def _grid(self, rows: Tensor) -> Tensor:
        grid = self._past.new_zeros(self._past.shape[2], self._places, rows.shape[-1])
        grid[self._document, self._place] = rows.to(self._dtype)
        return grid.unflatten(-1, (self._heads, -1)).transpose(1, 2)

    def _rows(self, grid: Tensor) -> Tensor:
        return grid[self._document, :, self._place].flatten(1)


def _places(documents: Tensor) -> Tensor:
    """Each row's number within its document."""
    first = torch.searchsorted(documents, documents)
    return torch.arange(len(documents), device=documents.device) - first


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None) -> Tensor:
    if queries.device.type != "cpu":
        return scaled_dot_product_attention(queries, keys, values, mask)
    # For a few queries, the fused kernel's last bits vary with the thread that runs it, and so
    # with the batch. int8 would magnify that into other tokens.
    scores = (queries * queries.shape[-1] ** -0.5) @ keys.mT
    if mask is not None:
        scores += mask
    return scores.softmax(-1) @ values
