"""How DDP workers find each other."""

import ipaddress
import tempfile
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import ray.train
import torch.distributed as dist
from ray.train.torch.config import TorchConfig, _TorchBackend


def torch_config() -> TorchConfig:
    """On a loopback cluster, workers meet through a file.

    PyTorch's usual meeting point listens on every interface, with no authentication, and asks
    the DNS server for the name of whoever connects.
    """
    on_loopback = ipaddress.ip_address(ray.util.get_node_ip_address()).is_loopback
    return _FileConfig() if on_loopback else TorchConfig()


class _FileBackend(_TorchBackend):
    def on_start(self, worker_group: Any, backend_config: TorchConfig) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="docevent-")
        meeting = Path(self._folder.name, "rendezvous").as_uri()
        worker_group.execute(_join, config=backend_config, meeting=meeting)

    def on_shutdown(self, worker_group: Any, backend_config: TorchConfig) -> None:
        super().on_shutdown(worker_group, backend_config)
        self._folder.cleanup()


@dataclass
class _FileConfig(TorchConfig):
    @property
    def backend_cls(self) -> type:
        return _FileBackend


def _join(config: TorchConfig, meeting: str) -> None:
    context = ray.train.get_context()
    dist.init_process_group(
        config.backend,
        meeting,
        timedelta(seconds=config.timeout_s),
        context.get_world_size(),
        context.get_world_rank(),
    )
