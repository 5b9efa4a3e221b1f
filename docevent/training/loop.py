"""AdamW with a warm-up, a dev score after each epoch, and checkpoints."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Any, Protocol

import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from docevent.errors import UserError
from docevent.models import precision
from docevent.settings import TrainingSettings
from docevent.training import checkpoints, workers
from docevent.training.batches import epoch_batches

_MAX_GRADIENT_NORM = 1.0
_FRESH_PACE = 20  # times the learning rate


class Diverged(UserError):
    """The loss is no longer a number. Resuming would only reach the same step again."""


class Learner(Protocol):
    state: Any  # tensors that steps within an epoch depend on, besides the weights

    @property
    def network(self) -> nn.Module:
        """Maps examples to their summed loss. Its first child is a model of transformers."""

    @property
    def fresh(self) -> Sequence[nn.Parameter]:
        """Those of the network's parameters that were not pretrained, and should learn faster."""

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
    on_checkpoint: Callable[[Step, Path | None], None],
) -> None:
    """Train, from the start or on from `checkpoint`. Only the first worker saves checkpoints."""
    torch.manual_seed(seed)  # for any layer that starts at random
    learner = make_learner(checkpoint / checkpoints.MODEL if checkpoint else None)
    network = _for_training(learner.network, settings)
    optimizer = _optimizer(learner, settings)
    done = _restore(learner, optimizer, checkpoint) if checkpoint else 0
    computing = partial(precision.training, _device(network), settings.precision)

    lengths = [example.length for example in learner.examples]
    steps_in_epoch = math.ceil(len(lengths) / settings.batch_size)
    total = steps_in_epoch * settings.epochs
    saved_at = time.monotonic()
    for epoch in range(done // steps_in_epoch + 1, settings.epochs + 1):
        batches = epoch_batches(lengths, settings.batch_size, seed, epoch)
        for position in range(max(0, done - (epoch - 1) * steps_in_epoch), steps_in_epoch):
            number = (epoch - 1) * steps_in_epoch + position + 1
            rate = learning_rate(number, total, settings)
            with computing():
                learner.before_step(position, workers.share)
            # Seeding each step lets a resumed run draw the same dropout and noise.
            torch.manual_seed(random.Random(f"{seed}/{number}/{workers.rank()}").getrandbits(63))
            loss = _backward(network, learner.examples, batches[position], settings)
            if not math.isfinite(loss):
                raise Diverged(f"The loss is {loss} at step {number}. Lower the learning rate.")
            _update(network, optimizer, rate)
            on_step(step := Step(number, total, epoch, loss, rate))
            state: dict[str, Any] = {"step": number}
            if position == steps_in_epoch - 1:
                with computing():
                    step = replace(step, dev=learner.score_dev(workers.share))
            elif _anyone(time.monotonic() - saved_at > 60 * settings.checkpoint_minutes, network):
                state["learner"] = learner.state
            else:
                continue
            state["optimizer"] = optimizer.state_dict() if number < total else None
            with checkpoints.saved(learner, state) as folder:
                on_checkpoint(step, folder)
            saved_at = time.monotonic()


def learning_rate(number: int, total: int, settings: TrainingSettings) -> float:
    """The rate at step `number`, counted from 1."""
    warmup = max(1, round(settings.warmup * total))
    decay = (total - number + 1) / (total - warmup + 1) if settings.schedule == "linear" else 1
    return settings.learning_rate * min(number / warmup, decay)


def _optimizer(learner: Learner, settings: TrainingSettings) -> torch.optim.Optimizer:
    fresh = set(learner.fresh)
    pretrained = [p for p in learner.network.parameters() if p.requires_grad and p not in fresh]
    groups = [{"params": pretrained, "pace": 1}, {"params": learner.fresh, "pace": _FRESH_PACE}]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)


def _for_training(network: nn.Module, settings: TrainingSettings) -> nn.Module:
    if settings.recompute:
        pretrained: Any = next(network.children())
        device = _device(network)
        contexts = {"context_fn": lambda: (nullcontext(), precision.kernels(device))}
        try:
            pretrained.activation_checkpointing_enable({"use_reentrant": False} | contexts)
        except ValueError as error:
            raise UserError(f"{settings.section}.recompute: {error}") from None
    if workers.count() > 1:
        return DistributedDataParallel(network, gradient_as_bucket_view=True)
    return network


@contextmanager
def naming_the_remedy(settings: TrainingSettings) -> Iterator[None]:
    """Around `fit`: running out of GPU memory stops it with the settings to change."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        size = settings.micro_batch_size or math.ceil(settings.batch_size / workers.count())
        remedies = [f"{settings.section}.micro_batch_size={size // 2}"] * (size > 1)
        remedies += [f"{settings.section}.recompute=true"] * (not settings.recompute)
        remedy = f"Add {' or '.join(remedies)}" if remedies else "Use a smaller model or input"
        raise UserError(f"A GPU ran out of memory. {remedy}.") from error


def _anyone(thinks_so: bool, network: nn.Module) -> bool:
    return workers.total(torch.tensor(float(thinks_so), device=_device(network))) > 0


def _device(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def _backward(
    network: nn.Module, examples: Sequence[Any], batch: list[int], settings: TrainingSettings
) -> float:
    """Leave the gradient of the global batch's mean loss in every worker, and return that loss."""
    network.train()
    device = _device(network)
    own = batch[workers.rank() :: workers.count()]
    # A worker with no example must still join the exchange: it runs one at no weight.
    scale = 1 / sum(examples[i].weight for i in batch) if own else 0.0
    parts = list(batched(own or batch[:1], settings.micro_batch_size or len(batch)))
    loss = torch.zeros((), device=device)
    for part in parts:
        waiting = isinstance(network, DistributedDataParallel) and part is not parts[-1]
        with network.no_sync() if waiting else nullcontext():  # type: ignore[operator]
            with precision.training(device, settings.precision):
                part_loss = network([examples[i] for i in part]) * scale
            (part_loss * workers.count()).backward()  # DDP averages, and the sum is wanted
        loss += part_loss.detach()
    return workers.total(loss)


def _update(network: nn.Module, optimizer: torch.optim.Optimizer, rate: float) -> None:
    nn.utils.clip_grad_norm_(network.parameters(), _MAX_GRADIENT_NORM)
    for group in optimizer.param_groups:
        group["lr"] = rate * group["pace"]
    optimizer.step()
    optimizer.zero_grad()


def _restore(learner: Learner, optimizer: torch.optim.Optimizer, checkpoint: Path) -> int:
    """Returns the number of finished steps."""
    state = checkpoints.state_of(checkpoint, _device(learner.network))
    if state["optimizer"]:
        optimizer.load_state_dict(state["optimizer"])
    if "learner" in state:
        learner.state = state["learner"]
    return state["step"]
