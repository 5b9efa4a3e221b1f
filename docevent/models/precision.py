"""The arithmetic that a model trains and predicts in, given its device and its `precision`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from docevent.models.cpu.encoders import replace_layers
from docevent.models.cpu.int8 import quantize, supports_int8
from docevent.models.cpu.training import QuickKernels
from docevent.models.devices import fastest_float, has_bf16
from docevent.settings import Precision


@contextmanager
def training(device: torch.device, precision: Precision) -> Iterator[None]:
    """bf16 where the device computes in it, else fp32: T5 overflows in fp16."""
    halved = precision == "fast" and has_bf16(device)
    with torch.autocast(device.type, torch.bfloat16, enabled=halved), kernels(device):
        yield


def kernels(device: torch.device) -> Any:
    return QuickKernels() if device.type == "cpu" else nullcontext()


def for_prediction(model: Any, precision: Precision) -> None:
    """Convert a model of transformers in place. It can then be neither trained nor saved."""
    if precision == "fp32":
        return
    if not (supports_int8(model.device) and replace_layers(model)):
        model.to(fastest_float(model.device))
    elif model.config.model_type == "bart":
        quantize(model)
    elif model.config.model_type == "t5":  # its few steps go to attention, not to linear layers
        for part in (model.decoder, model.lm_head):
            part.to(fastest_float(model.device))
