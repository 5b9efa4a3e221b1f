"""Annotated documents as questions with their answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from docevent.errors import UserError
from docevent.models.spans.network import WIDEST
from docevent.models.spans.questions import (
    Answer,
    Place,
    Question,
    role_questions,
    trigger_questions,
)
from docevent.models.spans.reader import Reader
from docevent.models.spans.selector import Shape
from docevent.models.windows import Window
from docevent.ontology import Corpus
from docevent.records import Argument, Event, Span, merged_events

# A rare long span or far argument would cost time in every document, and seldom be found.
_SPANS_WITHIN_WIDTH = 0.995
_ARGUMENTS_WITHIN_CONTEXT = 0.98
_LEAST_CONTEXT = 32


@dataclass(frozen=True)
class Lessons:
    questions: list[Question]
    shape: Shape
    notes: list[str]  # what the user should know about their data


def trigger_lessons(reader: Reader, corpora: Sequence[Corpus]) -> Lessons:
    """A corpus is asked about its own types only: it does not mark those of another."""
    read = [[(reader.read(d.text), d.events or ()) for d in each.documents] for each in corpora]
    width = max(_width((text, e.trigger) for text, events in each for e in events) for each in read)
    questions, taught = [], set[int]()
    for corpus, texts in zip(corpora, read, strict=True):
        for text, events in texts:
            # An event with no trigger stands somewhere, so its type must not be taught as absent.
            unplaced = {event.type for event in events if not event.trigger}
            types = [name for name in corpus.ontology if name not in unplaced]
            for window, question in trigger_questions(reader, text, types) if types else ():
                answers = {}
                for event in events:
                    if event.type in types and (place := _place(window, event.trigger, width)):
                        answers[event.type, place] = Answer(types.index(event.type), [place])
                        taught.add(id(event))
                questions.append(replace(question, answers=list(answers.values())))
    own = [event for _, events in read[0] for event in events]
    types = list(dict.fromkeys(name for corpus in corpora for name in corpus.ontology))
    reason = f"their type lacks a trigger in that document, or theirs has over {width} words"
    return Lessons(questions, Shape(width, types), _left_out(own, taught, "events", reason))


def argument_lessons(reader: Reader, corpora: Sequence[Corpus], context: int | None) -> Lessons:
    """The first corpus is the one that the model will serve."""
    annotated = [list(_annotated(reader, corpus)) for corpus in corpora]
    arguments = [[(text, a) for text, e in each for a in e.arguments or ()] for each in annotated]
    width = max(_width((text, argument.span) for text, argument in each) for each in arguments)
    contexts = [_context(each, context) for each in annotated]
    questions, taught = [], set[int]()
    for corpus, events, reach in zip(corpora, annotated, contexts, strict=True):
        for text, event in events:
            kind = corpus.ontology[event.type]
            for window, asked in role_questions(reader, text, event, kind, reach):
                question, answered = _answered(asked, window, text, event, width)
                if question.labels:
                    questions.append(question)
                taught.update(map(id, answered))
    reason = f"their role has a filler with no offsets, or they have over {width} words"
    if contexts[0]:
        reason += f", or are over {contexts[0]} tokens from the trigger (extractor.context)"
    notes = _left_out([argument for _, argument in arguments[0]], taught, "arguments", reason)
    return Lessons(questions, Shape(width, context=contexts[0]), notes)


def _annotated(reader: Reader, corpus: Corpus) -> Iterator[tuple[Window, Event]]:
    for document in corpus.documents:
        if events := [event for event in merged_events(document) if event.arguments is not None]:
            text = reader.read(document.text)
            yield from ((text, event) for event in events)


def _answered(
    question: Question, window: Window, text: Window, event: Event, width: int
) -> tuple[Question, list[Argument]]:
    """The question with its answers, and the arguments that those stand for."""
    arguments = event.arguments or ()
    # A filler with no offsets cannot be taught, and its role must not be taught as empty.
    unplaced = {argument.role for argument in arguments if not argument.span}
    pairs = zip(question.labels, question.label_tokens, strict=True)
    roles = {role: tokens for role, tokens in pairs if role not in unplaced}
    answers, answered = {}, []
    for argument in arguments:
        if argument.role in roles and (places := _places(window, text, event, argument, width)):
            answers[argument.role, *places] = Answer(list(roles).index(argument.role), places)
            answered.append(argument)
    asked = replace(question, labels=list(roles), label_tokens=list(roles.values()))
    return replace(asked, answers=list(answers.values())), answered


def _places(
    window: Window, text: Window, event: Event, argument: Argument, width: int
) -> list[Place]:
    """With no trigger to tie it to a sentence, any name of the thing is right, anywhere."""
    if event.trigger:
        return [place] if (place := _place(window, argument.span, width)) else []
    ranges = (_place(text, span, width) for span in (argument.span, *argument.mentions))
    places = window.places_of({text.wording(*each) for each in ranges if each})
    return sorted(place for each in places.values() for place in each)


def _place(window: Window, span: Span | None, width: int) -> Place | None:
    if not (span and window.holds(span)):
        return None
    first, stop = window.word_range(span)
    return (first, stop) if 0 < stop - first <= width else None


def _width(spans: Iterable[tuple[Window, Span | None]]) -> int:
    widths = [len(range(*text.word_range(span))) for text, span in spans if span]
    return min(WIDEST, _quantile(widths, _SPANS_WITHIN_WIDTH))


def _context(events: Sequence[tuple[Window, Event]], given: int | None) -> int:
    if not any(event.trigger for _, event in events):
        return 0
    distances = []
    for text, event in events:
        if event.trigger:
            centre = sum(text.token_range(event.trigger)) // 2
            for span in filter(None, (argument.span for argument in event.arguments or ())):
                distances.append(max(abs(edge - centre) for edge in text.token_range(span)) + 1)
    return given or max(_LEAST_CONTEXT, _quantile(distances, _ARGUMENTS_WITHIN_CONTEXT))


def _quantile(numbers: list[int], share: float) -> int:
    return int(np.quantile(numbers or [1], share, method="higher"))


def _left_out(gold: Sequence[object], taught: set[int], things: str, reason: str) -> list[str]:
    count = sum(id(each) not in taught for each in gold)
    if count == len(gold):
        raise UserError(f"None of the training {things} can be learnt from: {reason}.")
    return (
        [f"{count:,} of {len(gold):,} training {things} are left out: {reason}."] if count else []
    )
