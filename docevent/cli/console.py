"""Lines and tables on stdout. Users' text is never read as markup."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table


def line(text: str, style: str | None = None) -> None:
    _console().print(text, style=style, soft_wrap=True)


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


def spread(score: dict[str, Any]) -> str:
    deviation = "" if score["std"] is None else f" ± {percent(score['std'])}"
    return percent(score["mean"]) + deviation


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)
