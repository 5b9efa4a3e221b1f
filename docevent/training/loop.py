"""AdamW with a warm-up, then a dev score and a checkpoint after each epoch."""

import math
import random
import tempfile
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from docevent.errors import UserError
from docevent.models.devices import mixed_precision
from docevent.settings import TrainingSettings
from docevent.training import workers
from docevent.training.batches import chunks, epoch_batches

MODEL = "model"  # the part of a checkpoint that the learner saves
_STATE = "optimizer.pt"
_MAX_GRADIENT_NORM = 1.0


class Diverged(UserError):
    """The loss is no longer a number. Resuming would only reach the same step again."""


class Learner(Protocol):
    @property
    def network(self) -> nn.Module:
        """Maps a list of examples to their summed loss."""

    @property
    def examples(self) -> Sequence[Any]:
        """Each has a `length` to batch by, and a `weight`: its number of terms in the loss."""

    def before_step(self, step: int, share: Any) -> None:
        """`step` counts from the start of the epoch; `share` is `workers.share`."""

    def score_dev(self, share: Any) -> float:
        """The score that selects the checkpoint; higher is better."""

    def save(self, folder: Path) -> None: ...


@dataclass(frozen=True)
class Step:
    """A finished step. The last one of an epoch is reported again with its `dev` score."""

    number: int
    total: int
    epoch: int
    loss: float
    rate: float
    dev: float | None = None


def fit(
    make_learner: Callable[[Path | None], Learner],
    settings: TrainingSettings,
    seed: int,
    checkpoint: Path | None,
    on_step: Callable[[Step], None],
    on_epoch: Callable[[Step, Path | None], None],
) -> None:
    """Train, from the start or on from `checkpoint`. Only the first worker saves checkpoints."""
    torch.manual_seed(seed)  # for any layer that starts at random
    learner = make_learner(checkpoint / MODEL if checkpoint else None)
    network = learner.network
    if workers.count() > 1:
        network = DistributedDataParallel(network, gradient_as_bucket_view=True)
    optimizer = torch.optim.AdamW(
        network.parameters(), weight_decay=settings.weight_decay, fused=True
    )
    done = _restore(optimizer, checkpoint) if checkpoint else 0

    lengths = [example.length for example in learner.examples]
    steps_in_epoch = math.ceil(len(lengths) / settings.batch_size)
    total = steps_in_epoch * settings.epochs
    for epoch in range(done + 1, settings.epochs + 1):
        for position, batch in enumerate(epoch_batches(lengths, settings.batch_size, seed, epoch)):
            number = (epoch - 1) * steps_in_epoch + position + 1
            learner.before_step(position, workers.share)
            # Seeding each step lets a resumed run draw the same dropout and noise.
            torch.manual_seed(random.Random(f"{seed}/{number}/{workers.rank()}").getrandbits(63))
            loss = _backward(network, learner.examples, batch, settings.micro_batch_size)
            if not math.isfinite(loss):
                raise Diverged(f"The loss is {loss} at step {number}. Lower the learning rate.")
            rate = learning_rate(number, total, settings)
            _update(network, optimizer, rate)
            on_step(Step(number, total, epoch, loss, rate))
        step = Step(number, total, epoch, loss, rate, learner.score_dev(workers.share))
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name) if workers.rank() == 0 else None
            if folder:
                learner.save(folder / MODEL)
                state = optimizer.state_dict() if epoch < settings.epochs else None
                torch.save({"epoch": epoch, "optimizer": state}, folder / _STATE)
            on_epoch(step, folder)


def learning_rate(number: int, total: int, settings: TrainingSettings) -> float:
    """The rate at step `number`, counted from 1."""
    warmup = max(1, round(settings.warmup * total))
    decay = (total - number + 1) / (total - warmup + 1) if settings.schedule == "linear" else 1
    return settings.learning_rate * min(number / warmup, decay)


def _backward(
    network: nn.Module, examples: Sequence[Any], batch: list[int], limit: int | None
) -> float:
    """Leave the gradient of the global batch's mean loss in every worker, and return that loss."""
    network.train()
    device = next(network.parameters()).device
    own = batch[workers.rank() :: workers.count()]
    # A worker with no example must still join the exchange: it runs one at no weight.
    scale = 1 / sum(examples[i].weight for i in batch) if own else 0.0
    parts = chunks(own or batch[:1], limit or len(batch))
    loss = torch.zeros((), device=device)
    for part in parts:
        waiting = isinstance(network, DistributedDataParallel) and part is not parts[-1]
        with network.no_sync() if waiting else nullcontext():  # type: ignore[operator]
            with mixed_precision(device):
                part_loss = network([examples[i] for i in part]) * scale
            (part_loss * workers.count()).backward()  # DDP averages, and the sum is wanted
        loss += part_loss.detach()
    return workers.total(loss)


def _update(network: nn.Module, optimizer: torch.optim.Optimizer, rate: float) -> None:
    nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
    for group in optimizer.param_groups:
        group["lr"] = rate
    optimizer.step()
    optimizer.zero_grad()


def _restore(optimizer: torch.optim.Optimizer, checkpoint: Path) -> int:
    """Load the optimizer's state, and return the number of finished epochs."""
    state = torch.load(checkpoint / _STATE, map_location="cpu", weights_only=True)
    if state["optimizer"]:
        optimizer.load_state_dict(state["optimizer"])
    return state["epoch"]
