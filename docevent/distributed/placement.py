"""How many workers run, and with what, given the cluster and the job's `resources`."""

import math
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import ray

from docevent import storage
from docevent.distributed import session
from docevent.errors import UserError
from docevent.settings import ResourceSettings

type Node = dict[str, float]  # its resources

_TRIAL_SIZE = 4  # GPUs or cores; a larger cluster is better spent on trials side by side
_LAUNCHED_WITH = "~/ray_bootstrap_config.yaml"  # where `ray up` leaves cluster.yaml on the head
_WITHOUT_GPU = {
    "CUDA_VISIBLE_DEVICES": "",  # Ray leaves every GPU visible to a worker that asked for none
    # Let glibc reuse the memory of freed tensors: mapping it anew costs a tenth of each step.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
}


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int  # for each worker
    gpu: bool
    capacity: int  # how many such workers the cluster holds, once it has grown
    wait_minutes: float = field(default=ResourceSettings.wait_minutes, compare=False)

    @property
    def runtime_env(self) -> dict[str, dict[str, str]]:
        return {} if self.gpu else {"env_vars": _WITHOUT_GPU}

    def __str__(self) -> str:
        each = f"{self.cpus} core{'s' * (self.cpus > 1)}{' and a GPU' * self.gpu}"
        return (
            f"{self.workers} workers with {each} each"
            if self.workers > 1
            else f"1 worker with {each}"
        )


def place(wanted: ResourceSettings, trial: bool = False) -> Placement:
    """On the nodes that the cluster can grow to, if it says, and else on those that it has."""
    launched = session.is_addressed() and Path(_LAUNCHED_WITH).expanduser().exists()
    declared = declared_nodes(storage.read_yaml(_LAUNCHED_WITH)) if launched else []
    return fit_to(declared or _live_nodes(), wanted, trial)


def has_room(placement: Placement) -> bool:
    """Whether the nodes that are up now can hold the workers."""
    return _capacity(_live_nodes(), placement.cpus, placement.gpu) >= placement.workers


def use_cores(count: int) -> None:
    """In a worker. It spares an SVM the import of torch, which reads the variable when it comes."""
    os.environ["OMP_NUM_THREADS"] = str(count)
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(count)


def declared_nodes(config: dict[str, Any]) -> list[Node]:
    """The head of a cluster.yaml, and the most workers that it allows."""
    types, most = config.get("available_node_types", {}), config.get("max_workers", 0)
    workers = [
        kind["resources"]
        for name, kind in types.items()
        for _ in range(kind.get("max_workers", 0 if name == config["head_node_type"] else most))
    ]
    workers.sort(key=lambda node: (-node.get("GPU", 0), -node.get("CPU", 0)))
    return [types[config["head_node_type"]]["resources"], *workers[:most]] if types else []


def fit_to(cluster: list[Node], wanted: ResourceSettings, trial: bool) -> Placement:
    """Fill in what the user left open, and refuse at once what the nodes cannot hold."""
    gpu = any(node.get("GPU") for node in cluster) if wanted.gpu is None else wanted.gpu
    nodes = [node for node in cluster if node.get("CPU") and (node.get("GPU") or not gpu)]
    if not nodes:
        raise UserError(f"The cluster has no node with a {'GPU' if gpu else 'CPU'} to work on.")
    sharing = math.ceil((wanted.workers or 1) / len(nodes))
    share = max(1, min(int(node["CPU"] // (node["GPU"] if gpu else sharing)) for node in nodes))
    each = wanted.cpus or (min(share, _TRIAL_SIZE) if trial else share)
    capacity = _capacity(nodes, each, gpu)
    found = (min(capacity, _TRIAL_SIZE) if trial else capacity) if gpu else 1
    placement = Placement(wanted.workers or max(found, 1), each, gpu, capacity, wanted.wait_minutes)
    if placement.workers > capacity:
        raise UserError(
            f"The job asks for {placement}, and there is room for {capacity}. "
            "Lower resources.workers or resources.cpus."
        )
    return placement


def _capacity(nodes: list[Node], cpus: int, gpu: bool) -> int:
    return sum(
        int(min(node.get("CPU", 0) // cpus, node.get("GPU", 0) if gpu else math.inf))
        for node in nodes
    )


def _live_nodes() -> list[Node]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]
