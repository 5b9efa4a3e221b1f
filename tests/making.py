"""Short ways to make records and to train in this process."""

import shutil
from functools import partial

from docevent import Argument, Document, Event, Span


def span(text, part):
    start = text.index(part)
    return Span(part, start, start + len(part))


def story(text, trigger, id="d", type="Attack", meta=None, **fillers):
    """A document with one event, whose trigger and fillers are the first matches in `text`."""
    arguments = tuple(Argument(role, **vars(span(text, part))) for role, part in fillers.items())
    event = Event(type, trigger and span(text, trigger), arguments)
    return Document(id, text, events=(event,), meta=meta or {})


def labelled(id, text, *types):
    return Document(id, text, events=tuple(map(Event, types)))


def summary(source):
    text = f"In short, {source.id}"
    return Document(f"{source.id}-short", text, events=source.events, source_id=source.id)


def fit_here(settings, data, **options):
    from docevent.models.arguments.learner import ExtractorLearner

    return _fit(partial(ExtractorLearner, data, settings), settings, **options)


def fit_selector(settings, train, dev, **options):
    from docevent.models.spans.learner import SpanLearner, lessons_for

    return _fit(
        partial(SpanLearner, lessons_for([train], settings), dev, settings), settings, **options
    )


def _fit(make_learner, settings, seed=1, checkpoint=None, keep_in=None):
    """Returns the learner and the loss of each step. Checkpoints go to `keep_in`/STEP."""
    from docevent.training.loop import fit

    learners, losses = [], []

    def make(saved):
        learners.append(make_learner(saved))
        return learners[0]

    def keep(step, folder):
        if keep_in:
            shutil.copytree(folder, keep_in / str(step.number))

    fit(make, settings, seed, checkpoint, lambda step: losses.append(step.loss), keep)
    return learners[0], losses
