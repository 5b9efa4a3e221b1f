"""Which prediction answers which part of gold: documents, then events, then arguments.

Matching is one to one, between distinct items. What gold says twice need be found only once, and
a copy of a prediction is never right: it is ignored while gold has as many, and wrong after that.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from docevent.errors import UserError
from docevent.records import Argument, Document, Event, Span, merged_events

type Accepts = Callable[[Argument, Argument], bool]  # gold, predicted
type Identity = tuple[str, int, int, str]


@dataclass(frozen=True)
class Match:
    """A gold event and the prediction for it. Either may be missing."""

    type: str
    gold: Event | None
    predicted: Event | None


@dataclass(frozen=True)
class Arguments:
    """The distinct arguments on each side of a match, and the copies that count as wrong."""

    gold: list[Argument]
    predicted: list[Argument]
    surplus: list[Argument]

    def found(self, accepts: Accepts) -> list[Argument]:
        """The largest set of gold arguments that each have a prediction of their own."""
        weights = {
            (row, column): 1.0
            for row, gold in enumerate(self.gold)
            for column, predicted in enumerate(self.predicted)
            if accepts(gold, predicted)
        }
        return [self.gold[row] for row in _heaviest_pairs(weights)]


def pair_documents(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> list[tuple[Document, Document]]:
    """Each annotated gold document with its prediction. A summary is never scored."""
    summaries = {document.id for document in gold if document.source_id is not None}
    gold = [document for document in gold if document.id not in summaries]
    predicted = [document for document in predicted if document.id not in summaries]
    golds, predictions = _by_id(gold, "gold"), _by_id(predicted, "predicted")
    if all(document.events is None for document in gold):
        others = " but summaries" if summaries else ""
        raise UserError(
            f"No gold document{others} has `events`, so there is nothing to score against."
        )
    if missing := [id_ for id_ in golds if id_ not in predictions]:
        raise UserError(f"There is no prediction for the gold document {_first_of(missing)}.")
    if unknown := [id_ for id_ in predictions if id_ not in golds]:
        raise UserError(f"There is no gold for the predicted document {_first_of(unknown)}.")
    pairs = []
    for document in gold:
        prediction = predictions[document.id]
        if prediction.text != document.text and (prediction.events or prediction.error is None):
            raise UserError(
                f"The document {document.id!r} has one text in gold and another in the "
                "predictions, so their offsets cannot be compared."
            )
        if document.events is not None:
            pairs.append((document, prediction))
    return pairs


def match_events(gold: Document, predicted: Document, accepts: Accepts) -> Iterator[Match]:
    """Pair events on type and trigger. Among several such, `accepts` compares their arguments."""
    groups: dict[tuple[str, Span | None], tuple[list[Event], list[Event]]]
    groups = defaultdict(lambda: ([], []))
    for side, document in enumerate((gold, predicted)):
        for event in merged_events(document):
            groups[event.type, event.trigger][side].append(event)

    for (type_, _), (all_golds, all_predictions) in groups.items():
        golds, _copies = _distinct_events(all_golds)
        predictions, copies = _distinct_events(all_predictions)
        partner = _pair_events(golds, predictions, accepts)
        for row, event in enumerate(golds):
            yield Match(type_, event, predictions[partner[row]] if row in partner else None)
        unmatched = [e for column, e in enumerate(predictions) if column not in partner.values()]
        ignored = max(len(all_golds) - len(predictions), 0)
        for event in unmatched + copies[ignored:]:
            yield Match(type_, None, event)


def arguments_of(gold: Event | None, predicted: Event | None) -> Arguments:
    golds, predictions = _copies_by_identity(gold), _copies_by_identity(predicted)
    surplus = []
    if predicted and predicted.trigger:  # with no trigger an event is a union, free of copies
        for identity, copies in predictions.items():
            surplus += copies[max(len(golds.get(identity, ())), 1) :]
    return Arguments(
        [_with_all_mentions(copies) for copies in golds.values()],
        [copies[0] for copies in predictions.values()],
        surplus,
    )


def _by_id(documents: Sequence[Document], side: str) -> dict[str, Document]:
    counts = Counter(document.id for document in documents)
    if repeated := [id_ for id_, count in counts.items() if count > 1]:
        raise UserError(f"Several {side} documents share the id {_first_of(repeated)}.")
    return {document.id: document for document in documents}


def _first_of(ids: list[str]) -> str:
    return repr(ids[0]) + (f" (and {len(ids) - 1} more)" if len(ids) > 1 else "")


def _copies_by_identity(event: Event | None) -> dict[Identity, list[Argument]]:
    copies = defaultdict(list)
    for argument in (event.arguments or ()) if event else ():
        start, end = argument.start or 0, argument.end or 0
        copies[argument.role, start, end, argument.text].append(argument)
    return copies


def _with_all_mentions(copies: list[Argument]) -> Argument:
    if len(copies) == 1:
        return copies[0]
    return replace(copies[0], mentions=tuple(span for copy in copies for span in copy.mentions))


def _distinct_events(events: list[Event]) -> tuple[list[Event], list[Event]]:
    """Split events of one type and trigger into the distinct ones and their copies.

    The sorts, and `_with_all_repeats`, keep the order of a file from deciding a score.
    """
    if len(events) < 2:
        return events, []

    def longest_first(event: Event) -> int:
        return -len(event.arguments or ())

    alike = defaultdict(list)
    for event in sorted(events, key=longest_first):
        alike[event.arguments is None, tuple(sorted(_copies_by_identity(event)))].append(event)
    groups = [alike[content] for content in sorted(alike)]
    copies = sorted((event for group in groups for event in group[1:]), key=longest_first)
    return [_with_all_repeats(group) for group in groups], copies


def _with_all_repeats(copies: list[Event]) -> Event:
    """One of the copies, with each argument as often as any of them has it."""
    if not copies[0].arguments:
        return copies[0]
    tables = [_copies_by_identity(event) for event in copies]
    most = (max((table[identity] for table in tables), key=len) for identity in tables[0])
    return replace(copies[0], arguments=tuple(chain.from_iterable(most)))


def _pair_events(golds: list[Event], predictions: list[Event], accepts: Accepts) -> dict[int, int]:
    if len(golds) == len(predictions) == 1:
        return {0: 0}

    def weight(gold: Event, predicted: Event) -> float:
        # Right arguments decide. The fraction, which sums to under one, prefers the closer size.
        arguments = arguments_of(gold, predicted)
        gap = abs(len(arguments.gold) - len(arguments.predicted))
        return len(arguments.found(accepts)) + 1 / ((1 + gap) * (1 + len(golds)))

    return _heaviest_pairs(
        {
            (row, column): weight(gold, predicted)
            for row, gold in enumerate(golds)
            for column, predicted in enumerate(predictions)
        }
    )


def _heaviest_pairs(weights: dict[tuple[int, int], float]) -> dict[int, int]:
    """From row to column, each used once, so that the positive `weights` sum highest."""
    pairs = dict(weights.keys())
    if len(set(pairs.values())) == len(weights):  # nothing competes, as is nearly always so
        return pairs

    from scipy.optimize import linear_sum_assignment

    rows, columns = (range(max(indices) + 1) for indices in zip(*weights, strict=True))
    table = [[weights.get((row, column), 0.0) for column in columns] for row in rows]
    best = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {int(row): int(column) for row, column in best if table[row][column]}
