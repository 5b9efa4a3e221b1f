"""What each setting and control retrieves, and by which query (sections 2.2 and 3.3)."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from docevent.models.arguments.prompts import Prompt, Prompter
from docevent.models.windows import Window
from docevent.records import Document, Span
from docevent.words import as_words

_LABELS = ("schema", "random-labels", "random-words")


class Demonstration(NamedTuple):
    text: str  # for S-BERT
    ids: list[int]  # for T5


def demonstration(prompter: Prompter, prompt: Prompt) -> Demonstration:
    """A training example as others retrieve it. Its text is also its own query in training."""
    if prompter.settings.demonstrations in _LABELS:
        text = " ".join(f"{a.text} {as_words(a.role)}" for a in prompter.taught(prompt))
        ids = prompter.record(prompt)[:-1][: prompter.settings.demonstration_length - 1]
        return Demonstration(text, [*ids, prompter.vocabulary.end])
    return _passage(prompter, prompt.whole, prompt.event.trigger, prompt.window.span)


def prediction_query(prompter: Prompter, prompt: Prompt) -> str:
    """The query for an event whose arguments are unknown: its schema, or its context."""
    if prompter.settings.demonstrations in _LABELS:
        return " ".join(map(as_words, [prompt.event.type, *prompt.roles]))
    return demonstration(prompter, prompt).text


def foreign_passages(prompter: Prompter, document: Document) -> list[Demonstration]:
    """A passage around each trigger of another corpus's document, or else its start."""
    whole = prompter.read(document.text)
    triggers = [event.trigger for event in document.events or ()] or [None]
    return [_passage(prompter, whole, trigger, Span("", 0, 0)) for trigger in triggers]


def random_words(prompter: Prompter, labels: Sequence[Demonstration]) -> list[Demonstration]:
    """In place of each label, as many tokens of words from the `english-words` package."""
    from english_words import get_english_words_set

    english = sorted(get_english_words_set(["web2"], lower=True))
    generator = random.Random(0)
    replaced = []
    for label in labels:
        text = " ".join(generator.choices(english, k=len(label.ids)))
        ids = prompter.vocabulary.encode(text)[: len(label.ids) - 1]
        replaced.append(Demonstration(text, [*ids, prompter.vocabulary.end]))
    return replaced


def _passage(
    prompter: Prompter, whole: Window, trigger: Span | None, otherwise: Span
) -> Demonstration:
    vocabulary = prompter.vocabulary
    # Three tokens go to the trigger markers and the end.
    window = whole.around(trigger or otherwise, prompter.settings.demonstration_length - 3)
    return Demonstration(
        window.span.text, [*window.marked(trigger, vocabulary.trigger), vocabulary.end]
    )
