"""One calm display on stderr."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, TextIO

from rich import progress as bars
from rich.console import Console

from docevent.workflows.curves import CurveWriter

if TYPE_CHECKING:  # it imports torch, which `predict` may not need
    from docevent.training.loop import Step

type Key = tuple[str, str]  # a trial's name, and the section of the stage that it is training

_SECONDS_BETWEEN_LINES = 120  # where there is no terminal to draw a bar on


class Progress:
    def __init__(self, terminal: TextIO, curves: Path = Path()) -> None:
        console = Console(file=terminal, markup=False, highlight=False, soft_wrap=True)
        self._display = bars.Progress(
            bars.SpinnerColumn(),
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(),
            bars.TimeElapsedColumn(),
            bars.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_terminal,
        )
        self._curves = curves
        self._runs: dict[Key, tuple[bars.TaskID, CurveWriter, list[float]]] = {}
        self._steps: dict[Key, int] = {}  # each run's latest
        self._last_line = time.monotonic()

    def __enter__(self) -> Progress:
        self._display.start()
        return self

    def __exit__(self, *_: object) -> None:
        for key in list(self._runs):
            self.finish(*key)
        self._display.live.stop()

    def note(self, text: str) -> None:
        self._display.console.print(text)
        self._last_line = time.monotonic()

    @contextmanager
    def stage(self, text: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
        """Yields a function to call with each amount of `total` that gets done."""
        if self._display.disable:
            self.note(text)
        task, done = self._display.add_task(text, total=total), 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            self._display.update(task, completed=done)
            self._break_silence(f"  {done:,} of {total:,}")

        yield advance
        self._display.remove_task(task)

    def step(self, name: str, section: str, step: Step) -> None:
        """`name` tells a grid's trials apart; a single run has none."""
        key = name, section
        if key not in self._runs:
            task = self._display.add_task(name, total=step.total, completed=step.number)
            writer = CurveWriter(self._curves / name / section)
            self._runs[key] = task, writer, []
        task, curves, losses = self._runs[key]
        curves.add(step)
        label = f"{name} epoch {step.epoch}".strip()
        if step.dev is None:
            if step.number != self._steps.get(key, 0) + 1:
                self.note(f"  {label}: going on after step {step.number - 1:,}")
            self._steps[key] = step.number
            losses.append(step.loss)
            self._display.update(task, completed=step.number, description=label)
            self._break_silence(f"  {label}: step {step.number:,} of {step.total:,}")
            return
        if not name:
            self.note(f"  {label}: loss {fmean(losses):.3f}, dev F1 {100 * step.dev:.1f}")
        losses.clear()

    def finish(self, name: str, section: str) -> None:
        if (name, section) in self._runs:
            task, curves, _ = self._runs.pop((name, section))
            self._display.remove_task(task)
            curves.close()

    def _break_silence(self, text: str) -> None:
        if self._display.disable and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self.note(text)
