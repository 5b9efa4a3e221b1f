"""Ray Train: the training loop on DDP workers, resumed from its last checkpoint if there is one."""

import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

import ray.train
from ray.train.torch import TorchTrainer

from docevent.distributed import checkpoint_index
from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement, use_cores
from docevent.distributed.rendezvous import torch_config
from docevent.errors import UserError, last_line
from docevent.settings import TrainingSettings
from docevent.training import checkpoints, loop, workers

_ATTEMPTS_WITHOUT_PROGRESS = 4
_UNSCORED = -1.0  # the dev score of a checkpoint within an epoch, which is never the best


def train(
    make_learner: Callable[[Path | None], loop.Learner],
    settings: TrainingSettings,
    seed: int,
    placement: Placement,
    location: str,
    send: Send,
) -> tuple[str, loop.Step]:
    """Returns the folder that the learner saved at its best dev score, and that step."""
    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", "0.25")  # `report` waits for a check

    def work() -> None:
        use_cores(placement.cpus)
        _work(make_learner, settings, seed, location, send)

    result = _until_done(work, placement, location)
    best = loop.Step(**max((m for _, m in result.best_checkpoints), key=lambda m: m["dev"]))
    return f"{location}/step-{best.number}/{checkpoints.MODEL}", best


def _work(
    make_learner: Callable[[Path | None], loop.Learner],
    settings: TrainingSettings,
    seed: int,
    location: str,
    send: Send,
) -> None:
    def on_step(step: loop.Step) -> None:
        if workers.rank() == 0:
            send(step)

    def on_checkpoint(step: loop.Step, folder: Path | None) -> None:
        checkpoint = ray.train.Checkpoint.from_directory(folder) if folder else None
        metrics = asdict(step) | ({"dev": _UNSCORED} if step.dev is None else {})
        ray.train.report(metrics, checkpoint, checkpoint_dir_name=f"step-{step.number}")
        ray.train.get_all_reported_checkpoints()  # waits until a kill can no longer lose it
        if folder:
            checkpoint_index.back_up(location)
        if step.dev is not None:
            on_step(step)

    latest = ray.train.get_checkpoint()
    with latest.as_directory() if latest else nullcontext() as folder:
        saved = Path(folder) if folder else None
        with loop.naming_the_remedy(settings):
            loop.fit(make_learner, settings, seed, saved, on_step, on_checkpoint)


def _until_done(work: Callable[[], None], placement: Placement, location: str) -> ray.train.Result:
    """Start again after a failure. Ray's own retries would repeat a user's mistake too."""
    attempts, reached = 0, checkpoint_index.mended(location)
    while True:
        try:
            return _trainer(work, placement, location).fit()
        except ray.train.TrainingFailedError as error:
            failures = list(getattr(error, "worker_failures", {}).values()) or [error]
            for failure in failures:
                if isinstance(failure, UserError):
                    raise failure from None
            before, reached = reached, checkpoint_index.mended(location)
            attempts = attempts + 1 if reached == before else 1
            if attempts == _ATTEMPTS_WITHOUT_PROGRESS:
                raise UserError(
                    f"Training failed {attempts} times in a row, last with: "
                    f"{last_line(failures[0])} (logs/ray.log in the output has the rest)."
                ) from error


def _trainer(work: Callable[[], None], placement: Placement, location: str) -> TorchTrainer:
    parent, _, name = location.rpartition("/")
    return TorchTrainer(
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
