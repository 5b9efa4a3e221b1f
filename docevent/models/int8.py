"""Linear layers in 8-bit integers, for x86 processors."""

import warnings

import torch
from torch import Tensor, nn

# Without VNNI, a processor adds pairs of products in 16 bits, which full 8-bit weights overflow.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS = 127


def supports_int8(device: torch.device) -> bool:
    return device.type == "cpu" and "fbgemm" in torch.backends.quantized.supported_engines


def quantize(model: nn.Module) -> None:
    """Replace each of the model's linear layers."""
    for name, module in model.named_children():
        if isinstance(module, nn.Linear):
            setattr(model, name, Int8Linear(module))
        else:
            quantize(module)


class Int8Linear(nn.Module):
    """Scales each token by itself. One scale for a batch would let documents change each other."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        weight = linear.weight.detach()
        scales = _scales(weight, _WEIGHT_LEVELS)[:, 0]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            zeros = torch.zeros_like(scales, dtype=torch.long)
            integers = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
        self._packed = torch.ops.quantized.linear_prepack(integers)
        self.bias = linear.bias

    def forward(self, inputs: Tensor) -> Tensor:
        scales = _scales(inputs, _INPUT_LEVELS)
        product = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32(
            inputs / scales, 1.0, _INPUT_LEVELS + 1, self._packed
        )
        if self.bias is None:
            return product.mul_(scales)
        return torch.addcmul(self.bias, product, scales, out=product)


def _scales(rows: Tensor, levels: int) -> Tensor:
    largest = torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True))
    return largest.clamp_(min=1e-12) / levels
