"""The arithmetic that a model trains and predicts in, given its device and its `precision`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from docevent.models.cpu.encoders import replace_layers
from docevent.models.cpu.int8 import supports_int8
from docevent.models.cpu.training import QuickKernels
from docevent.models.devices import fastest_float
from docevent.settings import Precision


@contextmanager
def training(device: torch.device, precision: Precision) -> Iterator[None]:
    """bf16 where the device computes in it, else fp32: T5 overflows in fp16."""
    halved = float_type(device, precision) == torch.bfloat16
    with torch.autocast(device.type, torch.bfloat16, enabled=halved), kernels(device):
        yield


def kernels(device: torch.device) -> Any:
    return QuickKernels() if device.type == "cpu" else nullcontext()


def for_prediction(model: Any, precision: Precision) -> None:
    """Convert a model of transformers in place. It can then be neither trained nor saved."""
    if not (is_int8(model.device, precision) and replace_layers(model)):
        model.to(float_type(model.device, precision))


def is_int8(device: torch.device, precision: Precision) -> bool:
    return precision == "fast" and supports_int8(device)


def float_type(device: torch.device, precision: Precision) -> torch.dtype:
    return fastest_float(device) if precision == "fast" else torch.float32
