"""The README of a model folder."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import Any

from docevent.metrics import NAMES
from docevent.ontology import Corpus
from docevent.settings import ClassifierSettings, Job, SpanSettings, T5Settings, TriggerSettings

_SHARING = "Share it only where you may share the data."


def card(job: Job, train: Corpus, scores: Mapping[str, Any]) -> str:
    """`scores` is what `metrics.json` holds."""
    counts = Counter(e.type for document in train.documents for e in document.events or ())
    others = filter(None, (job.data.background, *job.data.also))
    sources = [_name(job.data.train or job.data.corpus or ""), *map(_name, others)]
    labels = [(n, f"{counts[n]:,}", ", ".join(kind.roles)) for n, kind in train.ontology.items()]
    parts = [
        "# A docevent model",
        *(paragraph for stage in job.stages for paragraph in _stage(stage)),
        "## Use",
        _use(job),
        "## Training data",
        f"{len(train.documents):,} documents of {sources[0]}"
        + "".join(f", and {source}" for source in sources[1:])
        + ". `manifest.json` holds the whole job. On other kinds of text, expect lower scores.",
        _table(("Type", "Events in training", "Roles"), labels),
        "## Scores",
        "Dev chose the checkpoint and the thresholds, so its scores are a little high.",
        _table(
            ("Split", "Score", "Precision", "Recall", "F1"), _scores(scores, bool(job.detector))
        ),
    ]
    return "\n\n".join(parts) + "\n"


def _stage(settings: Any) -> Iterator[str]:
    tuned = f"A model fine-tuned from {_name(getattr(settings, 'model', ''))}"
    if isinstance(settings, ClassifierSettings):
        yield f"{'A linear SVM' if settings.is_svm else tuned} labels documents with events."
        if settings.is_svm:
            yield f"`detector/terms.json` holds words of the training text. {_SHARING}"
    elif isinstance(settings, TriggerSettings):
        yield f"{tuned} finds each event's trigger and type."
    elif isinstance(settings, T5Settings):
        yield f"{tuned} writes arguments, with `demonstrations: {settings.demonstrations}`."
        if settings.demonstrations not in ("none", "random-words"):
            yield (
                "**This folder holds training text**: the demonstrations in "
                f"`extractor/index.safetensors` can be read back. {_SHARING}"
            )
    elif isinstance(settings, SpanSettings):
        yield f"{tuned} selects the events' arguments in the text."


def _use(job: Job) -> str:
    source = "articles.csv" if job.detector else "events-to-fill.jsonl"
    return (
        f"```sh\ndocevent predict THIS_FOLDER {source} events.jsonl\n```\n\n"
        "```python\nimport docevent\n\n"
        f'documents = docevent.load("THIS_FOLDER").predict(docevent.read("{source}"))\n```'
    )


def _scores(scores: Mapping[str, Any], detects: bool) -> Iterator[tuple[str, ...]]:
    given = scores.get("given_events", {})
    for split in filter(scores.get, ("test", "dev")):
        tables = [(split, scores[split], detects)]
        tables += [(f"{split}, events given", given[split], False)] if given else []
        for title, own, with_detection in tables:
            for key, name in NAMES.items():
                if key in own and (with_detection or key not in ("trigger_c", "detection")):
                    measures = (own[key][each] for each in ("precision", "recall", "f1"))
                    yield title, name, *(f"{100 * each:.1f}" for each in measures)


def _table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *(tuple(map(_as_text, row)) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _name(path: str) -> str:
    """Without its folders, which say more of the trainer's machine than of the model."""
    return _as_text(PurePosixPath(path.removesuffix("/model")).name)


def _as_text(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&!~])", r"\\\1", " ".join(text.split()))
