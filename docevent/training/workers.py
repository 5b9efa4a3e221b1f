"""This process's place among the workers. Outside a process group, it is the only one."""

from collections.abc import Callable, Sequence
from typing import Any

import torch.distributed as dist
from torch import Tensor


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def total(value: Tensor) -> float:
    if count() > 1:
        dist.all_reduce(value)
    return value.item()


def share(function: Callable[[Sequence[Any]], Sequence[Any]], items: Sequence[Any]) -> list[Any]:
    """`function(items)` for every worker, with each computing only its own part."""
    parts = [function(items[rank() :: count()])] * count()
    if count() > 1:
        dist.all_gather_object(parts, parts[0])
    return [parts[i % count()][i // count()] for i in range(len(items))]
