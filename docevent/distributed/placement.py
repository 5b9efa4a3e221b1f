"""How many workers run, and with what, given the cluster and the job's `resources`."""

import math
from dataclasses import dataclass

import ray

from docevent.errors import UserError
from docevent.settings import ResourceSettings

ONE_CORE = ResourceSettings(workers=1, gpu=False, cpus=1)

_TRIAL_SIZE = 4  # GPUs or cores; a larger cluster is better spent on trials side by side


@dataclass(frozen=True)
class Placement:
    workers: int
    cpus: int  # for each worker
    gpu: bool
    capacity: int  # how many such workers the cluster holds

    @property
    def runtime_env(self) -> dict[str, dict[str, str]]:
        """Ray leaves every GPU visible to a worker that asked for none."""
        return {} if self.gpu else {"env_vars": {"CUDA_VISIBLE_DEVICES": ""}}

    def __str__(self) -> str:
        each = f"{self.cpus} core{'s' * (self.cpus > 1)}{' and a GPU' * self.gpu}"
        return (
            f"{self.workers} workers with {each} each"
            if self.workers > 1
            else f"1 worker with {each}"
        )


def place(wanted: ResourceSettings, trial: bool = False) -> Placement:
    return fit_to([node["Resources"] for node in ray.nodes() if node["Alive"]], wanted, trial)


def fit_to(cluster: list[dict[str, float]], wanted: ResourceSettings, trial: bool) -> Placement:
    """Fill in what the user left open, and refuse at once what the nodes cannot hold."""
    everything = [(int(node.get("CPU", 0)), int(node.get("GPU", 0))) for node in cluster]
    gpu = any(gpus for _, gpus in everything) if wanted.gpu is None else wanted.gpu
    nodes = [(cpus, gpus) for cpus, gpus in everything if cpus and (gpus or not gpu)]
    if not nodes:
        raise UserError(f"The cluster has no node with a {'GPU' if gpu else 'CPU'} to work on.")
    sharing = math.ceil((wanted.workers or 1) / len(nodes))
    share = max(1, min(cpus // (gpus if gpu else sharing) for cpus, gpus in nodes))
    each = wanted.cpus or (min(share, _TRIAL_SIZE) if trial else share)
    capacity = sum(min(cpus // each, gpus) if gpu else cpus // each for cpus, gpus in nodes)
    found = (min(capacity, _TRIAL_SIZE) if trial else capacity) if gpu else 1
    placement = Placement(wanted.workers or max(found, 1), each, gpu, capacity)
    if placement.workers > capacity:
        raise UserError(
            f"The job asks for {placement}, and there is room for {capacity}. "
            "Lower resources.workers or resources.cpus."
        )
    return placement
