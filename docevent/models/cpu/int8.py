"""Linear layers in 8-bit integers, for x86 processors."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from docevent.models.devices import processor_has

_LEVELS, _HALF = 127, 128
_NEGATIVE_LEVELS = 16


def supports_int8(device: torch.device) -> bool:
    return device.type == "cpu" and processor_has("avx2") and torch.backends.mkldnn.is_available()


def quantize(model: nn.Module) -> None:
    """Replace each of the model's linear layers."""
    for name, module in model.named_children():
        if isinstance(module, nn.Linear):
            setattr(model, name, Int8Linear(module.weight, module.bias))
        else:
            quantize(module)


class Int8Linear(nn.Module):
    """Scales each token by itself. One scale for a batch would let documents change each other."""

    weight = None  # T5 looks at it

    def __init__(self, weight: Tensor, bias: Tensor | None = None, overwrite: bool = False) -> None:
        """`overwrite` rounds in place, since fresh memory costs more than the rounding."""
        super().__init__()
        # Without VNNI, a processor adds pairs of products in 16 bits, which 8-bit weights overflow.
        levels = _LEVELS if processor_has("avx512_vnni", "avx_vnni") else _LEVELS // 2
        integers, scales = _rounded(weight.detach().float(), levels, overwrite)
        self._scales, self._zeros = scales[:, 0], torch.zeros(len(weight), dtype=torch.long)
        self._packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self._bias = None if bias is None else bias.detach().float()

    def forward(self, inputs: Tensor, overwrite: bool = False) -> Tensor:
        return self._product(*_rounded(inputs.float(), _LEVELS, overwrite), _HALF)

    def _product(self, integers: Tensor, scales: Tensor, zero: int) -> Tensor:
        unsigned = integers.view(torch.uint8).bitwise_xor_(_HALF)  # oneDNN is quick only on these
        weights = self._packed, self._scales, self._zeros
        plain: Any = None, 1.0, 0, torch.float32, "none", [], ""  # no bias, scale or activation
        product = torch.ops.onednn.qlinear_pointwise(unsigned, 1.0, zero, *weights, *plain)
        if self._bias is None:
            return product.mul_(scales)
        return torch.addcmul(self._bias, product, scales, out=product)


class FlooredInt8Linear(Int8Linear):
    """For an activation's output, which is never below `floor` and so needs few negative levels.

    Many of its values are nearly 0. Unless that is a level, their errors all point one way.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, floor: float) -> None:
        super().__init__(weight, bias)
        self._zero = _NEGATIVE_LEVELS if floor else 0
        self._finest = -floor / _NEGATIVE_LEVELS or 1e-12

    def forward(self, inputs: Tensor, overwrite: bool = False) -> Tensor:
        scales = inputs.amax(-1, keepdim=True) / (_HALF + _LEVELS - self._zero)
        factors = scales.clamp_(min=self._finest).reciprocal()
        scaled = torch.mul(inputs, factors, out=inputs if overwrite else None)
        scaled += self._zero - _HALF
        return self._product(scaled.round_().to(torch.int8), scales, self._zero)


class EvenedInt8Linear(nn.Module):
    """For a normed input, of which a few channels are always tens of times the others.

    They would leave the rest a few levels each. So the channels are centred and evened out as a
    `sample` of inputs suggests, and the weights undo that (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, sample: Tensor) -> None:
        super().__init__()
        weight, centre = weight.detach().float(), sample.mean(0)
        sizes = (_floored(sample.std(0)) / _floored(weight.norm(dim=0))).sqrt()
        self._shift, self._factor = -centre / sizes, 1 / sizes
        self._linear = Int8Linear(weight * sizes, linear(centre, weight, bias), overwrite=True)

    def forward(self, inputs: Tensor) -> Tensor:
        return self._linear(torch.addcmul(self._shift, inputs, self._factor), overwrite=True)


def _floored(spreads: Tensor) -> Tensor:
    """A channel that is quiet in the sample may not be in a text."""
    return spreads.clamp(min=spreads.median() / 2 + 1e-12)


def _rounded(rows: Tensor, levels: int, overwrite: bool = False) -> tuple[Tensor, Tensor]:
    """Integers, and the scale of each row."""
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    scales = largest.clamp_(min=1e-12) / levels
    scaled = torch.mul(rows, scales.reciprocal(), out=rows if overwrite else None)
    return scaled.round_().to(torch.int8), scales
