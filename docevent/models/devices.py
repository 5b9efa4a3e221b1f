"""Where tensors live, what can be computed there, and how they are batched."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

# Maps a function over items, each worker taking a part and all receiving the whole result.
type Share = Callable[[Callable[[Sequence[Any]], Sequence[Any]], Sequence[Any]], list[Any]]


def default_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("cpu")


@cache
def has_bf16(device: torch.device) -> bool:
    """One that only emulates it is slower than in fp32."""
    if device.type == "cpu":
        return processor_has("avx512_bf16", "amx_bf16")
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def fastest_float(device: torch.device) -> torch.dtype:
    return torch.bfloat16 if has_bf16(device) else torch.float32


def processor_has(*extensions: str) -> bool:
    """Any of them."""
    return any(map(torch.cpu.get_capabilities().get, extensions))


def encoder_tokens(encoder: Any) -> int:
    """In a batch. A CPU is fastest while the activations fit its cache; a GPU needs many."""
    if encoder.device.type != "cpu":
        return 32_768
    return 1 if encoder.dtype == torch.bfloat16 else 1024  # in bf16, padding would change results


def pad(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Rows of unequal length as one zero-padded tensor, and a mask of the real positions."""
    padded = pad_sequence(list(rows), batch_first=True)
    lengths = torch.tensor([len(row) for row in rows], device=padded.device)
    return padded, torch.arange(padded.shape[1], device=padded.device) < lengths[:, None]


def pad_ids(rows: Sequence[Sequence[Any]], device: torch.device) -> tuple[Tensor, Tensor]:
    ids, mask = pad([torch.tensor(row, dtype=torch.long) for row in rows])
    return ids.to(device), mask.to(device)


def map_by_length(
    function: Callable[[list[Any]], Sequence[Any]],
    items: Sequence[Any],
    length: Callable[[Any], int],
    tokens: int,
) -> list[Any]:
    """Apply `function` to batches of like length and about `tokens` tokens, keeping the order.

    In prediction, a batch that does not fit the GPU is halved, and so are those after it.
    """
    order = sorted(range(len(items)), key=lambda i: -length(items[i]))
    results: dict[int, Any] = {}
    while (done := len(results)) < len(items):
        batch = order[done : done + max(1, tokens // max(1, length(items[order[done]])))]
        try:
            results.update(zip(batch, function([items[i] for i in batch]), strict=True))
        except torch.OutOfMemoryError:
            if len(batch) == 1 or torch.is_grad_enabled():
                raise
            tokens = len(batch) // 2 * length(items[batch[0]])
    return [results[i] for i in range(len(items))]
