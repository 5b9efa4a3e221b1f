"""What the commands print of their results."""

from itertools import islice
from typing import Any

import docevent
from docevent.cli.console import between, line, percent, spread, suggest, table
from docevent.metrics import ACCURACIES, NAMES
from docevent.settings import Job

_ARGUMENT_SCORES = {key: NAMES[key] for key in ("arg_i", "arg_c", "head_c")}
_MEASURES = ("precision", "recall", "f1")
_NO_EVENT = "(none)"
_WIDEST_MATRIX = 10
_SHOWN_CONFUSIONS = 10
_SHOWN_DOCUMENTS = 3
_SHOWN_CHARACTERS = 400


def evaluation(scores: dict[str, Any]) -> None:
    _scores("Score", scores, NAMES)
    for key, interval in scores.get("intervals", {}).items():
        line(f"{NAMES[key]} F1, 95% interval: {between(interval)}")
    if "span_accuracy" in scores:
        span, role = percent(scores["span_accuracy"]), percent(scores["role_accuracy"])
        line(f"Span accuracy {span}, role accuracy {role}")
        if "head_c" not in scores:
            line("For Head-C: pip install spacy && python -m spacy download en_core_web_sm")
        _by_name("Arg-C by role", scores["by_role"])
        _by_name("Arg-C by type", scores["by_type"])
    # With the events given, detection is perfect and says nothing.
    if "arg_c" not in scores or scores["detection"]["f1"] < 1:
        _detection(scores)


def run(scores: dict[str, Any], job: Job) -> None:
    """A finished run: its scores, what it predicts, and what to try next."""
    split = "test" if "test" in scores else "dev"
    detection = "trigger_c" if "trigger_c" in scores[split] else "detection"
    shown = [detection] * bool(job.detector) + list(_ARGUMENT_SCORES) * bool(job.extractor)
    _scores(split.capitalize(), scores[split], {key: NAMES[key] for key in shown})
    if any_mention := scores.get("any_mention"):
        _scores("Accepting any mention", any_mention[split], _ARGUMENT_SCORES)
    if given := scores.get("given_events"):
        _scores("With the events given", given[split], _ARGUMENT_SCORES)
    if shown == ["detection"]:
        _detection(scores[split])
    elif split == "test":
        predictions = docevent.read(f"{job.output}/predictions.jsonl")
        for document in islice((each for each in predictions if each.events), _SHOWN_DOCUMENTS):
            _document(document)
    if folds := scores.get("cross_validation"):
        line(f"Macro-F1 over {len(folds['folds'])} folds: {spread(folds)}\n")
    _next_command(job, tested=split == "test")


def grid(summary: dict[str, Any], job: Job) -> None:
    trials = summary["trials"]
    metric = {**NAMES, "detection": "macro-F1"}[summary["metric"]]
    dev = "mean of the stages" if job.detector and job.extractor else metric
    columns = {
        "Trial": [trial["name"] for trial in trials],
        **{axis: [trial["values"][axis] for trial in trials] for axis in trials[0]["values"]},
        f"Dev {dev}": ["failed" if t["error"] else percent(t["dev"]) for t in trials],
        f"Test {metric}": [percent(t["test"]) or "chosen" * t["chosen"] for t in trials],
    }
    if any(trial["cross_validation"] is not None for trial in trials):
        columns["Over the folds"] = [spread(trial["cross_validation"]) for trial in trials]
    table(
        [title.split(".")[-1] if len(job.stages) == 1 else title for title in columns],
        zip(*columns.values(), strict=True),
    )
    for trial in trials:
        if trial["error"]:
            line(f"{trial['name']} failed: {trial['error']}")
    if summary["test"]:
        _comparison(summary["test"], metric)
    line(f"The best on dev was {summary['best']}.")
    _next_command(job, tested=bool(summary["test"]))


def _comparison(groups: list[dict[str, Any]], metric: str) -> None:
    columns = {
        **{
            axis.split(".")[-1]: [g["values"][axis] for g in groups] for axis in groups[0]["values"]
        },
        "Seeds": [group["seeds"] for group in groups],
        **{
            name: [spread(group.get(key)) for group in groups]
            for key, name in (NAMES | ACCURACIES).items()
            if key in groups[0]
        },
        f"{metric}, 95%": [between(group["interval"]) for group in groups],
    }
    if any(gains := [group.get("gain") for group in groups]):
        columns["Gain, 95%"] = [
            f"{100 * gain['mean']:+.1f} ({between(gain['interval'])})" if gain else ""
            for gain in gains
        ]
    line("On test:")
    table(list(columns), zip(*columns.values(), strict=True))


def _detection(scores: dict[str, Any]) -> None:
    if "detection" in scores:
        _by_name("Detection by type", scores["detection_by_type"])
        _confusion(scores["confusion"])
    if "calibration_error" in scores:
        line(f"Calibration error: {percent(scores['calibration_error'])} points")
    if "false_events_per_1000" in scores:
        line(f"False events in 1,000 event-free documents: {scores['false_events_per_1000']:.0f}")
    line("")


def _confusion(cells: list[dict[str, Any]]) -> None:
    """The matrix, or its largest mistakes where it is too wide to read."""
    counts = {(c["gold"] or _NO_EVENT, c["predicted"] or _NO_EVENT): c["documents"] for c in cells}
    names = sorted({name for pair in counts for name in pair})
    if len(names) <= _WIDEST_MATRIX:
        rows = [
            [f"{number} {gold}", *(counts.get((gold, found), "·") for found in names)]
            for number, gold in enumerate(names, start=1)
        ]
        table(["Gold, predicted as", *map(str, range(1, len(names) + 1))], rows)
    elif mistakes := sorted((p for p in counts if p[0] != p[1]), key=lambda p: -counts[p]):
        rows = [[*pair, counts[pair]] for pair in mistakes[:_SHOWN_CONFUSIONS]]
        table(["Most confused", "Predicted as", "Documents"], rows)


def _document(document: docevent.Document) -> None:
    cut = "…" * (len(document.text) > _SHOWN_CHARACTERS)
    line(f"{document.text[:_SHOWN_CHARACTERS]}{cut}", style="dim")
    for event in (document.events or ())[:_SHOWN_DOCUMENTS]:
        line(f"  {event.type}{f' ({event.trigger.text})' if event.trigger else ''}", style="bold")
        for argument in event.arguments or ():
            line(f"    {argument.role}: {argument.text}")
    line("")


def _next_command(job: Job, tested: bool) -> None:
    output = job.output
    takes, source, result = (
        ("a text", "articles", "events") if job.detector else ("typed events", "events", "filled")
    )
    source = f"{output}/predictions" if tested else source
    line(f"The model is in {output}/model. It takes any records with {takes}; try:")
    suggest("report", output, f"{output}/report.html")
    suggest("predict", f"{output}/model", f"{source}.jsonl", f"{output}/{result}.jsonl")


def _scores(title: str, scores: dict[str, Any], names: dict[str, str]) -> None:
    rows = [
        [name, *(percent(scores[key][measure]) for measure in _MEASURES)]
        for key, name in names.items()
        if key in scores
    ]
    table([title, "Precision", "Recall", "F1"], rows)


def _by_name(title: str, scores: dict[str, Any]) -> None:
    rows = [
        [name, *(percent(row[measure]) for measure in _MEASURES), row["gold"], row["predicted"]]
        for name, row in scores.items()
    ]
    table([title, "Precision", "Recall", "F1", "Gold", "Predicted"], rows)
