"""Quicker dropout and attention for training, whichever model calls them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LONGEST = 1024  # past this, holding every score costs too much memory
_DRAWS = 2**16


class QuickKernels(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return _QUICKER.get(function, function)(*args, **kwargs or {})


def dropout(inputs: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """PyTorch draws its mask one number at a time. This takes four draws from each of NumPy's."""
    if not (training and p):
        return inputs
    seed = int(torch.randint(2**62, ()))  # so that torch's seed still decides
    bits = np.random.SFC64(seed).random_raw(inputs.numel() // 4 + 1).view(np.uint16)
    kept = torch.from_numpy(bits[: inputs.numel()] >= round(p * _DRAWS)).view(inputs.shape)
    return (inputs * kept.view(torch.int8).to(inputs.dtype)).mul_(1 / (1 - p))


def attention(query: Tensor, key: Tensor, value: Tensor, *args: Any, **options: Any) -> Tensor:
    """In plain products: the fused kernel has no dropout, and takes twice as long in bf16."""
    mask, rate = options.get("attn_mask"), options.get("dropout_p", 0.0)
    special = args or options.get("is_causal") or options.get("enable_gqa")
    if special or key.shape[-2] > _LONGEST or not (rate or torch.is_autocast_enabled("cpu")):
        return functional.scaled_dot_product_attention(query, key, value, *args, **options)
    scores = (query * (options.get("scale") or query.shape[-1] ** -0.5)) @ key.mT
    if mask is not None:
        least = torch.finfo(scores.dtype).min / 2  # a row of padding must not turn into NaN
        bias = torch.where(mask, 0.0, least) if mask.dtype == torch.bool else mask.clamp(min=least)
        scores += bias.to(scores.dtype)
    return dropout(scores.softmax(-1), rate) @ value


_QUICKER: dict[Any, Callable[..., Tensor]] = {
    functional.dropout: dropout,
    functional.scaled_dot_product_attention: attention,
}
