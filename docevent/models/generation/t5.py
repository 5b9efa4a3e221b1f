"""T5's decoder, one token at a time, over the weights of a transformers model."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from docevent.models.generation.sequences import branches

_POSITIONS_IN_A_VECTOR = 32


class T5Decoder:
    """Holds the state of a batch of sequences. Shapes: batch b, heads h, model d, head size e."""

    def __init__(self, t5: Any, memory: Tensor, mask: Tensor, max_length: int) -> None:
        # Whole vectors of positions, so that more padding changes no bit of a sum.
        more = -mask.shape[1] % _POSITIONS_IN_A_VECTOR
        memory, mask = pad(memory, (0, 0, 0, more)), pad(mask, (0, more))
        memory = memory.to(t5.decoder.block[0].layer[1].EncDecAttention.k.weight.dtype)
        if torch.is_autocast_enabled(memory.device.type):  # cast once, not in every step
            memory = memory.to(torch.get_autocast_dtype(memory.device.type))
        self._t5 = t5
        self._blocks = t5.decoder.block
        self._memory = memory  # [b, positions, d]
        self._memory_bias = torch.where(mask, 0.0, -torch.inf).to(memory.dtype)[:, None]
        first_attention = self._blocks[0].layer[0].SelfAttention
        self._position_bias = first_attention.compute_bias(max_length, max_length).to(memory.dtype)
        shape = len(self._blocks), 2, max_length, len(memory), t5.config.num_heads, t5.config.d_kv
        self._past, self._length = memory.new_empty(shape), 0  # keys and values
        self.start_tokens = torch.full_like(mask[:, 0].long(), t5.config.decoder_start_token_id)

    def step(self, tokens: Tensor) -> Tensor:
        hidden = self._t5.decoder.embed_tokens(tokens)  # [b, d]
        self._length += 1
        for index, block in enumerate(self._blocks):
            own, cross, feed_forward = block.layer
            hidden = hidden + self._attend_past(index, own.SelfAttention, own.layer_norm(hidden))
            hidden = hidden + self._attend_memory(cross.EncDecAttention, cross.layer_norm(hidden))
            hidden = feed_forward(hidden)
        hidden = self._t5.decoder.final_layer_norm(hidden)
        config = self._t5.config
        return hidden * config.d_model**-0.5 if config.scale_decoder_outputs else hidden

    def logits(self, hidden: Tensor, among: Tensor | None = None) -> Tensor:
        embeddings = self._t5.lm_head.weight  # [vocabulary, d]
        return (hidden @ (embeddings if among is None else embeddings[among]).T).float()

    def keep(self, rows: Tensor, copies: int = 1) -> None:
        rows = rows[branches(rows, copies)]
        self._memory, self._memory_bias = self._memory[rows], self._memory_bias[rows]
        kept = self._past[:, :, : self._length, rows]
        if len(rows) > self._past.shape[3]:
            self._past = kept.new_empty(*self._past.shape[:3], *kept.shape[3:])
        self._past = self._past[:, :, :, : len(rows)]
        self._past[:, :, : self._length] = kept

    def _attend_past(self, index: int, attention: Any, hidden: Tensor) -> Tensor:
        query, key, value = (
            projection(hidden).view(len(hidden), attention.n_heads, -1).to(self._past.dtype)
            for projection in (attention.q, attention.k, attention.v)
        )
        length = self._length
        self._past[index, 0, length - 1], self._past[index, 1, length - 1] = key, value
        keys, values = self._past[index, :, :length].permute(0, 2, 3, 1, 4)  # [b, h, t, e]
        scores = query[:, :, None] @ keys.mT + self._position_bias[:, :, length - 1, None, :length]
        return attention.o((scores.softmax(-1) @ values).flatten(1))

    def _attend_memory(self, attention: Any, hidden: Tensor) -> Tensor:
        # A role record is far shorter than the memory, so projecting the memory into keys and
        # values would cost more than all the steps. As q·(Wm) = (qW)·m, project the query instead.
        shape = attention.n_heads, attention.key_value_proj_dim, -1
        query = attention.q(hidden).to(self._memory.dtype).view(len(hidden), *shape[:2])
        query = torch.einsum("bhe,hed->bhd", query, attention.k.weight.view(shape))
        weights = (query @ self._memory.mT + self._memory_bias).softmax(-1)  # [b, h, positions]
        read = torch.einsum("bhd,hed->bhe", weights @ self._memory, attention.v.weight.view(shape))
        return attention.o(read.flatten(1))
