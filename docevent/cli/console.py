"""Lines and tables on stdout. Users' text is never read as markup."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from shutil import which
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table


def line(text: str, style: str | None = None) -> None:
    _console().print(text, style=style, soft_wrap=True)


def suggest(*arguments: str) -> None:
    """A command to paste. The script of an environment that is not active is not on the PATH."""
    is_off_path = Path(sys.argv[0]).name == "docevent" and not which("docevent")
    line(f"  {shlex.join([sys.argv[0] if is_off_path else 'docevent', *arguments])}")


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD)
    for number, title in enumerate(header):
        grid.add_column(title, justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*map(str, row))
    console = _console()
    if not console.is_terminal:
        console.width = 200  # a file or a pipe has no edge to fold at
    console.print(grid)


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def between(interval: Sequence[float]) -> str:
    return " to ".join(map(percent, interval))


def spread(score: dict[str, Any] | None) -> str:
    if score is None:
        return ""
    deviation = "" if score["std"] is None else f" ± {percent(score['std'])}"
    return percent(score["mean"]) + deviation


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)
