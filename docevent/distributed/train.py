"""Ray Train: the training loop on DDP workers, resumed from its last checkpoint if there is one."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import ray.train
import torch
from ray.train.torch import TorchTrainer

from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement
from docevent.distributed.rendezvous import torch_config
from docevent.errors import UserError
from docevent.settings import TrainingSettings
from docevent.training import loop, workers


def train(
    make_learner: Callable[[Path | None], loop.Learner],
    settings: TrainingSettings,
    seed: int,
    placement: Placement,
    checkpoints: str,
    send: Send,
) -> tuple[str, loop.Step]:
    """Returns the folder that the learner saved at its best dev score, and that step."""

    def on_step(step: loop.Step) -> None:
        if workers.rank() == 0:
            send(step)

    def on_epoch(step: loop.Step, folder: Path | None) -> None:
        checkpoint = ray.train.Checkpoint.from_directory(folder) if folder else None
        ray.train.report(asdict(step), checkpoint, checkpoint_dir_name=f"epoch-{step.epoch}")
        ray.train.get_all_reported_checkpoints()  # waits until a kill can no longer lose it
        on_step(step)

    def work() -> None:
        torch.set_num_threads(placement.cpus)
        latest = ray.train.get_checkpoint()
        with latest.as_directory() if latest else nullcontext() as folder:
            loop.fit(
                make_learner, settings, seed, Path(folder) if folder else None, on_step, on_epoch
            )

    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.25")  # `report` waits for a check
    parent, _, name = checkpoints.rpartition("/")
    trainer = TorchTrainer(
        work,
        torch_config=torch_config(),
        scaling_config=ray.train.ScalingConfig(
            num_workers=placement.workers,
            use_gpu=placement.gpu,
            resources_per_worker={"CPU": placement.cpus, **({"GPU": 1} if placement.gpu else {})},
        ),
        run_config=ray.train.RunConfig(
            name=name,
            storage_path=parent,
            worker_runtime_env=placement.runtime_env,
            # The latest checkpoint is always kept too, to resume from.
            checkpoint_config=ray.train.CheckpointConfig(1, checkpoint_score_attribute="dev"),
        ),
    )
    try:
        result = trainer.fit()
    except ray.train.WorkerGroupError as error:
        for failure in error.worker_failures.values():
            if isinstance(failure, UserError):
                raise failure from None
            if isinstance(failure, torch.OutOfMemoryError):
                raise UserError("A GPU ran out of memory. Lower micro_batch_size.") from error
        raise
    best = loop.Step(**max((m for _, m in result.best_checkpoints), key=lambda m: m["dev"]))
    return f"{checkpoints}/epoch-{best.epoch}/{loop.MODEL}", best
