"""What the network is asked: which spans of this passage have each of these labels?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from docevent.models.spans.reader import Reader
from docevent.models.windows import Window
from docevent.ontology import EventType
from docevent.records import Event
from docevent.words import as_words

type Place = tuple[int, int]  # half-open, in words or in tokens

_OVERLAP = 32  # tokens that neighbouring windows share, so that a cut loses no span of that length
_MARKS = "{}"  # around a trigger. The embeddings are frozen, so these are tokens that they have


@dataclass(frozen=True)
class Answer:
    label: int
    places: Sequence[Place]  # any one of them is right


@dataclass(frozen=True)
class Question:
    ids: list[int]
    words: list[Place]  # the tokens of each word of the passage
    labels: Sequence[str]
    label_tokens: Sequence[Place] = ()  # where the prompt spells each label, if it does
    trigger: Place = (0, 0)  # in words
    answers: Sequence[Answer] = ()  # in training
    weight = 1

    @property
    def length(self) -> int:
        return len(self.ids)


def trigger_questions(
    reader: Reader, whole: Window, types: Sequence[str]
) -> Iterator[tuple[Window, Question]]:
    for window in _cover(whole, reader.room):
        ids, start = reader.frame([], window.ids)
        yield window, Question(ids, _positions(window, start), types)


def role_questions(
    reader: Reader, whole: Window, event: Event, kind: EventType, context: int
) -> Iterator[tuple[Window, Question]]:
    """About `context` tokens on each side of the trigger or, with none, about the whole text."""
    opening, closing = (reader.encode(mark)[:1] for mark in _MARKS)
    for prompt, roles in _prompts(reader, event, kind):
        room = reader.room - len(prompt) - len(_MARKS)
        if event.trigger:
            windows = [whole.around(event.trigger, min(room, 2 * context))]
        else:
            windows = _cover(whole, room)
        for window in filter(lambda window: window.words, windows):
            passage, trigger = window.ids, (0, 0)
            if event.trigger:
                trigger = window.word_range(event.trigger)
                first, stop = (window.boundaries[word] for word in trigger)
                passage = passage[:first] + opening + passage[first:stop] + closing + passage[stop:]
            ids, start = reader.frame(prompt, passage)
            words = _positions(window, start, trigger if event.trigger else ())
            yield window, Question(ids, words, list(roles), list(roles.values()), trigger)


def _prompts(
    reader: Reader, event: Event, kind: EventType
) -> Iterator[tuple[list[int], dict[str, Place]]]:
    """`attack { bombed } : attacker , target`; several, if the roles would crowd out the text."""
    longest = reader.room // 6  # of a role or a type, with its description

    def spell(name: str, description: str) -> list[int]:
        text = f"{as_words(name)} ({description})" if description else as_words(name)
        return (reader.encode(text) or reader.encode("?"))[:longest]

    trigger = reader.encode(event.trigger.text.join(_MARKS))[:longest] if event.trigger else []
    subject = spell(event.type, kind.description) + trigger
    prompt, roles = list(subject), dict[str, Place]()
    for role, description in kind.roles.items():
        spelt = spell(role, description)
        if roles and len(prompt) + len(spelt) >= reader.room // 2:
            yield prompt, roles
            prompt, roles = list(subject), {}
        prompt += reader.encode("," if roles else ":")
        start = reader.prompt_start + len(prompt)
        roles[role] = start, start + len(spelt)
        prompt += spelt
    if roles:
        yield prompt, roles


def _cover(whole: Window, length: int) -> list[Window]:
    return [window for window in whole.cover(length, min(_OVERLAP, length // 2)) if window.words]


def _positions(window: Window, start: int, marks: Sequence[int] = ()) -> list[Place]:
    """Each word's tokens, when a mark stands before each of the words numbered in `marks`."""
    places = []
    for number, word in enumerate(window.words):
        first = start + window.boundaries[number] + sum(mark <= number for mark in marks)
        places.append((first, first + len(word.ids)))
    return places
