"""Results, as tables on stdout. Users' text is never read as markup."""

import shlex
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from shutil import which
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

import docevent

_ARGUMENT_SCORES = {"arg_i": "Arg-I", "arg_c": "Arg-C", "head_c": "Head-C"}
_SCORES = {**_ARGUMENT_SCORES, "trigger_c": "Trigger-C", "detection": "Detection (macro)"}
_MEASURES = ("precision", "recall", "f1")
_SHOWN_DOCUMENTS = 3
_SHOWN_CHARACTERS = 400


def evaluation(scores: dict[str, Any]) -> None:
    _scores("Score", scores, _SCORES)
    if "span_accuracy" in scores:
        span, role = _percent(scores["span_accuracy"]), _percent(scores["role_accuracy"])
        _print(f"Span accuracy {span}, role accuracy {role}")
        if "head_c" not in scores:
            _print("For Head-C: pip install spacy && python -m spacy download en_core_web_sm")
    for key, title in (("by_role", "Arg-C by role"), ("by_type", "Arg-C by type")):
        if scores.get(key):
            rows = [
                [name, *(_percent(row[m]) for m in _MEASURES), row["gold"], row["predicted"]]
                for name, row in scores[key].items()
            ]
            _table([title, "Precision", "Recall", "F1", "Gold", "Predicted"], rows)


def run(scores: dict[str, Any], output: str) -> None:
    """A finished run: its scores, a few of its test predictions, and what to try next."""
    # The triggers were given, so only the arguments say anything about the model.
    split = "test" if "test" in scores else "dev"
    _scores(split.capitalize(), scores[split], _ARGUMENT_SCORES)
    source = "events.jsonl"
    if split == "test":
        source = f"{output}/predictions.jsonl"
        with_events = (document for document in docevent.read(source) if document.events)
        for document in islice(with_events, _SHOWN_DOCUMENTS):
            _document(document)
    _next_command(output, source)


def grid(summary: dict[str, Any], output: str) -> None:
    axes = list(summary["trials"][0]["values"])
    rows = [
        [
            trial["name"],
            *trial["values"].values(),
            "failed" if trial["error"] else _percent(trial["dev"]),
            _percent(trial["test"]) or ("chosen" if trial["chosen"] else ""),
        ]
        for trial in summary["trials"]
    ]
    _table(["Trial", *(axis.split(".")[-1] for axis in axes), "Dev Arg-C", "Test Arg-C"], rows)
    for trial in summary["trials"]:
        if trial["error"]:
            _print(f"{trial['name']} failed: {trial['error']}")
    for group in summary["test"]:
        values = "".join(f", {axis}={value}" for axis, value in group["values"].items())
        means = [
            f"{name} {_spread(group[key])}"
            for key, name in _ARGUMENT_SCORES.items()
            if key in group
        ]
        seeds = f"{group['seeds']} seed{'s' * (group['seeds'] > 1)}"
        _print(f"Test over {seeds}{values}: {', '.join(means)}")
    _print(f"\nThe best on dev was {summary['best']}.")
    _next_command(output, f"{output}/predictions.jsonl" if summary["test"] else "events.jsonl")


def _document(document: docevent.Document) -> None:
    cut = "…" * (len(document.text) > _SHOWN_CHARACTERS)
    _print(f"{document.text[:_SHOWN_CHARACTERS]}{cut}", style="dim")
    for event in (document.events or ())[:_SHOWN_DOCUMENTS]:
        _print(f"  {event.type}{f' ({event.trigger.text})' if event.trigger else ''}", style="bold")
        for argument in event.arguments or ():
            _print(f"    {argument.role}: {argument.text}")
    _print("")


def _next_command(output: str, source: str) -> None:
    # The script of a virtual environment that is not active is not on the PATH.
    script = Path(sys.argv[0])
    program = sys.argv[0] if script.name == "docevent" and not which("docevent") else "docevent"
    command = [program, "predict", f"{output}/model", source, f"{output}/filled.jsonl"]
    _print(f"The model is in {output}/model. It takes any records with typed events; try:")
    _print(f"  {shlex.join(command)}")


def _scores(title: str, scores: dict[str, Any], names: dict[str, str]) -> None:
    rows = [
        [name, *(_percent(scores[key][measure]) for measure in _MEASURES)]
        for key, name in names.items()
        if key in scores
    ]
    _table([title, "Precision", "Recall", "F1"], rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD)
    for number, title in enumerate(header):
        table.add_column(title, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    console = _console()
    if not console.is_terminal:
        console.width = 200  # a file or a pipe has no edge to fold at
    console.print(table)


def _spread(score: dict[str, Any]) -> str:
    deviation = "" if score["std"] is None else f" ± {_percent(score['std'])}"
    return _percent(score["mean"]) + deviation


def _percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def _print(text: str, style: str | None = None) -> None:
    _console().print(text, style=style, soft_wrap=True)


def _console() -> Console:
    return Console(markup=False, emoji=False, highlight=False)
