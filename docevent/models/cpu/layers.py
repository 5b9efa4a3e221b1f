"""An encoder's layers for prediction: in int8, over a batch's tokens with no padding between them.

Each sequence attends alone, and all else is computed token by token, so no bit of its result
depends on its batch. Shapes: tokens t, model d, heads h, head size e.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate, groupby
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, rms_norm

from docevent.models.cpu.int8 import EvenedInt8Linear, FlooredInt8Linear, Int8Linear
from docevent.models.devices import encoder_tokens, fastest_float

type Weights = Mapping[str, Tensor]  # as transformers names them

_LEAST_GELU = -0.17

# A layer's query, key, value, their output and its norm, and its feed-forward's two and their norm.
BERT = (
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
BART = (
    *(f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")),
    *("self_attn_layer_norm", "fc1", "fc2", "final_layer_norm"),
)


class PostNormLayer(nn.Module):
    """BERT's layer, and so RoBERTa's and BART's."""

    def __init__(
        self, weights: Weights, names: Sequence[str], heads: int, epsilon: float, sample: Tensor
    ) -> None:
        super().__init__()
        query, key, value, output, norm, widen, narrow, last_norm = (
            (weights[f"{name}.weight"].float(), weights[f"{name}.bias"].float()) for name in names
        )
        scaled = [each * (len(each) // heads) ** -0.5 for each in query]
        matrix, bias = map(torch.cat, zip(scaled, key, value, strict=True))
        self._heads, self._project = heads, EvenedInt8Linear(matrix, bias, sample)
        self._output, self._narrow = Int8Linear(*output), FlooredInt8Linear(*narrow, _LEAST_GELU)
        self._norms = (*norm, epsilon), (*last_norm, epsilon)
        attended = self._attended(sample, [len(sample)])
        self._widen = EvenedInt8Linear(*widen, attended)
        self.next_sample = self._fed(attended)

    def forward(self, states: Tensor, lengths: list[int]) -> Tensor:
        return self._fed(self._attended(states, lengths))

    def _fed(self, states: Tensor) -> Tensor:
        inner = torch.ops.aten.gelu_(self._widen(states))
        return self._normed(self._narrow(inner, overwrite=True).add_(states), 1)

    def _attended(self, states: Tensor, lengths: list[int]) -> Tensor:
        read = _attend(self._project(states), self._heads, lengths)
        return self._normed(self._output(read, overwrite=True).add_(states), 0)

    def _normed(self, states: Tensor, norm: int) -> Tensor:
        return layer_norm(states, states.shape[1:], *self._norms[norm])


class PostNormStack(nn.Module):
    """Stands in for all of an encoder's layers, and is called as transformers calls one."""

    def __init__(
        self,
        weights: Weights,
        names: Sequence[Sequence[str]],
        heads: int,
        epsilon: float,
        sample: Tensor,
    ) -> None:
        """`sample` is an embedded sequence, which shows each layer its large channels."""
        super().__init__()
        self._layers = nn.ModuleList()
        for each in names:
            self._layers.append(layer := PostNormLayer(weights, each, heads, epsilon, sample))
            sample = layer.next_sample

    def forward(self, states: Tensor, mask: Tensor | None, *_: Any, **__: Any) -> Tensor:
        return _unpadded(self._apply_layers, states, mask)

    def _apply_layers(self, states: Tensor, lengths: list[int]) -> Tensor:
        for layer in self._layers:
            states = layer(states, lengths)
        return states


class T5Layer(nn.Module):
    def __init__(self, block: Any) -> None:
        super().__init__()
        attention, feed = block.layer[0].SelfAttention, block.layer[1].DenseReluDense
        project = torch.cat([each.weight for each in (attention.q, attention.k, attention.v)])
        self._gated = hasattr(feed, "wi_0")  # as in Flan-T5
        widen = torch.cat([feed.wi_0.weight, feed.wi_1.weight]) if self._gated else feed.wi.weight
        self._project, self._output, self._widen = map(
            Int8Linear, (project, attention.o.weight, widen)
        )
        relu, narrow = isinstance(feed.act, nn.ReLU) and not self._gated, feed.wo.weight
        self._narrow = FlooredInt8Linear(narrow, None, 0.0) if relu else Int8Linear(narrow)
        self._heads, self._activate = attention.n_heads, torch.relu_ if relu else feed.act
        norms = [part.layer_norm for part in block.layer]
        self._norms = [(norm.weight.detach(), norm.variance_epsilon) for norm in norms]

    def forward(self, states: Tensor, lengths: list[int], bias: Tensor) -> Tensor:
        projected = self._project(self._normed(states, 0), overwrite=True)
        read = _attend(projected, self._heads, lengths, bias)
        states = self._output(read, overwrite=True).add_(states)
        inner, *gated = self._widen(self._normed(states, 1), overwrite=True).chunk(
            1 + self._gated, -1
        )
        inner = self._activate(inner) * gated[0] if gated else self._activate(inner)
        return self._narrow(inner, overwrite=True).add_(states)

    def _normed(self, states: Tensor, norm: int) -> Tensor:
        return rms_norm(states, states.shape[1:], *self._norms[norm])


class T5Stack(nn.Module):
    """Stands in for all of a T5 encoder's blocks, and is called as transformers calls one."""

    def __init__(self, blocks: Any) -> None:
        super().__init__()
        self._layers = nn.ModuleList(map(T5Layer, blocks))
        self._position_bias = blocks[0].layer[0].SelfAttention.compute_bias

    def forward(self, states: Tensor, mask: Tensor | None, *_: Any, **__: Any) -> tuple:
        return _unpadded(self._apply_layers, states, mask), None, None

    def _apply_layers(self, states: Tensor, lengths: list[int]) -> Tensor:
        bias = self._position_bias(max(lengths), max(lengths))[0]
        bias = bias.to(fastest_float(states.device)).contiguous()
        for layer in self._layers:
            states = layer(states, lengths, bias)
        return states


def _attend(
    projected: Tensor, heads: int, lengths: list[int], bias: Tensor | None = None
) -> Tensor:
    parts = projected.unflatten(1, (3, heads, -1))  # [t, 3, h, e]
    read, dtype = parts.new_empty(parts[:, 0].shape), fastest_float(parts.device)
    for own, result in zip(parts.split(lengths), read.split(lengths), strict=True):
        by_head = own.permute(1, 2, 0, 3).to(dtype, memory_format=torch.contiguous_format)
        queries, keys, values = by_head
        scores = queries @ keys.mT  # PyTorch's fused kernel takes twice as long in bf16
        if bias is not None:
            scores += bias[:, : len(own), : len(own)]
        result.copy_((torch.softmax(scores, -1, out=scores) @ values).transpose(0, 1))
    return read.flatten(1)


def _unpadded(
    function: Callable[[Tensor, list[int]], Tensor], states: Tensor, mask: Tensor | None
) -> Tensor:
    """`states` is [batch, positions, d], and `mask` is [batch, 1, queries, positions]."""
    real = states.new_ones(states.shape[:2], dtype=torch.bool) if mask is None else mask[:, 0, 0]
    tokens, lengths = states[real].float(), real.sum(1).tolist()
    ends = zip(accumulate(lengths), lengths, strict=True)
    start = 0
    for _, group in groupby(ends, lambda each: (each[0] - 1) // encoder_tokens(tokens)):
        own = [length for _, length in group]
        part = tokens[start : (start := start + sum(own))]
        part.copy_(function(part, own))
    return tokens.new_zeros(states.shape).index_put_((real,), tokens)
