"""One stage's training, by epochs on Ray Train or in one call, and what it leaves in a folder."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from docevent import storage
from docevent.distributed.messages import Send
from docevent.distributed.placement import Placement
from docevent.distributed.tasks import map_tasks
from docevent.settings import TrainingSettings
from docevent.training.loop import Diverged, Learner, Step


@dataclass(frozen=True)
class Fit:
    """Ready to be called in any process."""

    section: str
    examples: int
    placement: Placement | None  # none: in the calling process, with no Ray
    train: Callable[[str, Send], Step]  # leaves `weights/SECTION` in the folder that it is given

    @classmethod
    def by_epochs(
        cls,
        settings: TrainingSettings,
        examples: int,
        placement: Placement,
        make_learner: Callable[[Path | None], Learner],
        seed: int,
    ) -> Self:
        def train(location: str, send: Send) -> Step:
            from docevent.distributed.train import train

            checkpoints = f"{location}/{settings.section}-checkpoints"
            try:
                weights, best = train(make_learner, settings, seed, placement, checkpoints, send)
            except Diverged:
                storage.remove_folder(checkpoints)
                raise
            storage.copy_folder(weights, f"{location}/weights/{settings.section}")
            return best

        return cls(settings.section, examples, placement, train)

    @classmethod
    def in_one_call(
        cls,
        section: str,
        examples: int,
        placement: Placement | None,
        learn: Callable[[Path], float],
    ) -> Self:
        """`learn` saves the stage in a folder, and returns its dev score."""

        def train_here(location: str) -> Step:
            with storage.writing_folder(f"{location}/weights/{section}") as folder:
                return Step(number=1, total=1, epoch=1, loss=0.0, rate=0.0, dev=learn(folder))

        def train(location: str, _: Send) -> Step:
            if placement:
                return map_tasks(train_here, [location], placement)[0]
            return train_here(location)

        return cls(section, examples, placement, train)

    def __call__(self, location: str, send: Send) -> Step:
        """Train, or resume, and leave only the best weights and their step in `location`."""
        if not (best := best_step(location, self.section)):
            best = self.train(location, send)
            storage.write_json(f"{location}/{self.section}-best.json", asdict(best))
        storage.remove_folder(f"{location}/{self.section}-checkpoints")
        return best


def best_step(location: str, section: str) -> Step | None:
    """What a `Fit` left in `location`, if it finished."""
    path = f"{location}/{section}-best.json"
    return Step(**storage.read_json(path)) if storage.exists(path) else None


def copy_stage(section: str, source: str, location: str) -> None:
    """As if a `Fit` had finished in `location` too."""
    storage.copy_folder(f"{source}/weights/{section}", f"{location}/weights/{section}")
    best = storage.read_json(f"{source}/{section}-best.json")
    storage.write_json(f"{location}/{section}-best.json", best)
