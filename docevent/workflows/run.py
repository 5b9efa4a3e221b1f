"""What a command holds while it works on its output folder."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch

from docevent import storage
from docevent.distributed import session
from docevent.distributed.placement import Placement, has_room, place
from docevent.distributed.store import stored
from docevent.settings import Job, ResourceSettings
from docevent.workflows.logs import logging_to
from docevent.workflows.progress import Progress

_MODEL_OPTIONS = {
    "augment": ("model",),
    "detector": ("model", "embedder"),
    "extractor": ("model", "retriever"),
}


@dataclass
class Run:
    output: str
    progress: Progress
    on_laptop: bool  # this process has all the hardware, so working here saves starting actors
    is_grid: bool
    _exits: ExitStack
    _shared: dict[Hashable, Any] = field(default_factory=dict)
    _noted: set[str] = field(default_factory=set)

    @property
    def without_ray(self) -> bool:
        """Whether Ray is not up, and only worth starting for training."""
        return self.on_laptop and not session.has_cluster()

    def place_training(self, resources: ResourceSettings) -> Placement:
        return self.place(resources, trial=self.is_grid)

    def one_core(self, resources: ResourceSettings) -> Placement | None:
        """For training that needs no more. A single run on a laptop does it in this process."""
        return None if self.on_laptop and not self.is_grid else self.place(resources.one_core())

    def place(self, resources: ResourceSettings, trial: bool = False) -> Placement:
        """Ray starts when work is first placed on it; an SVM on a laptop does without."""
        self._exits.enter_context(session.connected())
        placement = place(resources, trial)
        if not has_room(placement):
            self.note(f"Waiting for the cluster to grow to hold {placement}")
        return placement

    def once[Value](self, key: Hashable, make: Callable[[], Value]) -> Value:
        """What `make` returns, made once for all the trials that have this key."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]

    def bound[Value](self, function: Callable[..., Value], *arguments: Any) -> Callable[..., Value]:
        """As `partial`, but each argument is stored once, and read only where the call is made.

        Else every process between here and the workers would hold the data of all the trials.
        """
        fetches = [self._stored(argument) for argument in arguments]
        return lambda *more: function(*(fetch() for fetch in fetches), *more)

    def _stored[Value](self, value: Value) -> Callable[[], Value]:
        # The value is kept too, so that no other takes its id.
        return self.once(("stored", id(value)), lambda: (stored(value), value))[0]

    def note(self, *notes: str) -> None:
        """Tell the user, once however many trials it holds for."""
        for note in notes:
            if note not in self._noted:
                self._noted.add(note)
                self.progress.note(note)


@contextmanager
def running(output: str, is_grid: bool = False) -> Iterator[Run]:
    on_laptop = not session.has_cluster() and not torch.cuda.is_available()
    with (
        storage.writing_folder(f"{output}/logs") as logs,
        logging_to(logs / "ray.log") as terminal,
        Progress(terminal, logs / "curves") as progress,
        ExitStack() as exits,
    ):
        yield Run(output, progress, on_laptop, is_grid, exits)


def for_workers(job: Job) -> Job:
    """The job with any model folder named absolutely: workers run in another folder."""
    for section, keys in _MODEL_OPTIONS.items():
        if settings := getattr(job, section):
            names = {key: getattr(settings, key, None) for key in keys}
            folders = {
                key: storage.absolute(name)
                for key, name in names.items()
                if name and name.lower() != "svm" and storage.exists(name)
            }
            job = replace(job, **{section: replace(settings, **folders)})
    return job
