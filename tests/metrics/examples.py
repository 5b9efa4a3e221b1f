"""Short ways to write records about one sentence."""

import pytest

from docevent.metrics import heads_available, score
from docevent.records import Argument, Document, Event, Span

TEXT = "The angry dockers in Genoa walked out on Monday, and they blocked the old port."

needs_heads = pytest.mark.skipif(not heads_available(), reason="needs spaCy and en_core_web_sm")


def span(words, text=TEXT):
    start = text.index(words)
    return Span(words, start, start + len(words))


def argument(role, words, *mentions):
    found = span(words)
    return Argument(role, words, found.start, found.end, mentions=tuple(map(span, mentions)))


def event(*arguments, type="Strike", trigger="walked out"):
    return Event(type, span(trigger) if trigger else None, arguments)


def document(*events, id="a"):
    return Document(id, TEXT, events=events)


def scored(gold_events, predicted_events, *, coref=False, heads=False):
    return score([document(*gold_events)], [document(*predicted_events)], coref=coref, heads=heads)


def fractions(precision, recall):
    f1 = 2 * precision * recall / (precision + recall) if precision else 0
    return pytest.approx({"precision": precision, "recall": recall, "f1": f1})
