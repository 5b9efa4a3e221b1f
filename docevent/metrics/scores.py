"""What each score accepts as right, and the counting of it over a corpus."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from operator import eq
from typing import Any

from docevent.metrics.counts import Counts
from docevent.metrics.detection import detection_scores
from docevent.metrics.heads import heads_available, same_head
from docevent.metrics.matching import Accepts, Match, arguments_of, match_events, pair_documents
from docevent.records import Argument, Document, Span, event_types

NAMES = {
    "trigger_c": "Trigger-C",
    "arg_i": "Arg-I",
    "arg_c": "Arg-C",
    "head_c": "Head-C",
    "detection": "Detection (macro)",
}
ACCURACIES = {"span_accuracy": "Span accuracy", "role_accuracy": "Role accuracy"}  # Table 2's


def score(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    *,
    coref: bool = False,
    heads: bool = True,
    intervals: bool = False,
) -> dict[str, Any]:
    """The scores that gold's annotation supports, as fractions, ready for JSON.

    `coref` accepts any of a gold argument's `mentions`. `heads` adds Head-C, if spaCy's English
    model is installed; it is the only slow score. `intervals` adds that of each F1.
    """
    pairs = pair_documents(gold, predicted)
    events = [event for _, prediction in pairs for event in prediction.events or ()]
    classified = events and all(each.trigger is None and each.arguments is None for each in events)
    heads = heads and not classified and heads_available()
    counts: dict[str, Counts] = defaultdict(Counts)
    by_document: list[dict[str, Counts]] = []
    for pair in pairs:
        own = _count(*pair, coref, heads)
        for name, each in own.items():
            counts[name].add(each.gold, each.predicted, each.correct)
        by_document += [own] * intervals

    # A document classifier attempts nothing but types.
    attempted = () if classified else ("arg_i", "arg_c", "head_c", "trigger_c")
    scores: dict[str, Any] = {name: counts[name].micro() for name in attempted if counts[name].gold}
    if "arg_c" in scores:
        scores["span_accuracy"] = scores["arg_i"]["precision"]
        scores["role_accuracy"] = counts["roles"].micro()["precision"]
        scores["by_role"] = counts["arg_c"].by_name()
        scores["by_type"] = counts["by_type"].by_name()
    scores |= detection_scores(pairs)
    if intervals:
        from docevent.metrics.intervals import interval, resampled_f1  # numpy is slow to import

        scores["intervals"] = {
            name: interval(resampled_f1(by_document, name)) for name in NAMES if name in scores
        }
    return scores


def document_counts(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> list[dict[str, Counts]]:
    """What `intervals.resampled_f1` takes, for any score but Head-C."""
    return [_count(*pair, coref=False, heads=False) for pair in pair_documents(gold, predicted)]


def _count(gold: Document, prediction: Document, coref: bool, heads: bool) -> dict[str, Counts]:
    counts: dict[str, Counts] = defaultdict(Counts)
    true, found = event_types(gold), event_types(prediction)
    counts["detection"].add(true, found, true & found)
    criteria = _criteria(gold.text, coref, heads)
    matches = list(match_events(gold, prediction, criteria["arg_c"]))
    _count_triggers(counts["trigger_c"], matches)
    for match in _with_annotated_arguments(matches):
        _count_arguments(counts, match, criteria)
    return counts


def _criteria(text: str, coref: bool, heads: bool) -> dict[str, Accepts]:
    def same_place(
        gold: Argument, predicted: Argument, same: Callable[[Span, Span], bool] = eq
    ) -> bool:
        span = predicted.span
        places = (gold.span, *gold.mentions) if coref else (gold.span,)
        return span is not None and any(same(place, span) for place in places if place)

    criteria: dict[str, Accepts] = {
        "arg_i": same_place,
        "arg_c": lambda g, p: g.role == p.role and same_place(g, p),
    }
    if heads:
        by_head = partial(same_head, text)
        criteria["head_c"] = lambda g, p: g.role == p.role and same_place(g, p, by_head)
    return criteria


def _count_triggers(counts: Counts, matches: list[Match]) -> None:
    counts.add(
        gold=[m.type for m in matches if m.gold and m.gold.trigger],
        predicted=[m.type for m in matches if m.predicted and m.predicted.trigger],
        correct=[m.type for m in matches if m.gold and m.gold.trigger and m.predicted],
    )


def _with_annotated_arguments(matches: list[Match]) -> list[Match]:
    golds = [match.gold for match in matches if match.gold]
    if golds and all(event.arguments is None for event in golds):
        # Counting this document's false events, when its true ones cannot count, would be a bias.
        return []
    return [match for match in matches if not match.gold or match.gold.arguments is not None]


def _count_arguments(counts: dict[str, Counts], match: Match, criteria: dict[str, Accepts]) -> None:
    arguments = arguments_of(match.gold, match.predicted)
    gold = [argument.role for argument in arguments.gold]
    predicted = [argument.role for argument in arguments.predicted + arguments.surplus]
    # Role accuracy ignores spans, so it is the overlap of two bags of roles.
    shared = Counter(gold) & Counter(argument.role for argument in arguments.predicted)
    counts["roles"].add(gold, predicted, shared.elements())
    for name, accepts in criteria.items():
        correct = [argument.role for argument in arguments.found(accepts)]
        counts[name].add(gold, predicted, correct)
        if name == "arg_c":
            counts["by_type"].add(
                *([match.type] * len(roles) for roles in (gold, predicted, correct))
            )
