"""Between records and tokens: an event becomes prompts, and a role record becomes arguments."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from docevent.errors import UserError
from docevent.models.arguments import role_records
from docevent.models.arguments.vocabulary import Vocabulary
from docevent.models.generation.greedy import Generated
from docevent.models.windows import Window
from docevent.ontology import Ontology
from docevent.records import Argument, Event, Span
from docevent.settings import T5Settings
from docevent.words import as_words

_MARKERS = 4  # the separator, both trigger markers and the end token


@dataclass(frozen=True)
class Prompt:
    """`schema [SEP] window </s>`, and the document and event that it asks about."""

    ids: list[int]
    schema_length: int
    roles: list[str]
    event: Event
    window: Window
    whole: Window


@dataclass(frozen=True)
class Prompter:
    vocabulary: Vocabulary
    ontology: Ontology
    settings: T5Settings

    def read(self, text: str) -> Window:
        return Window(text, self.vocabulary.words(text))

    def prompts(
        self, whole: Window, event: Event, without: Collection[str] = ()
    ) -> Iterator[Prompt]:
        """One prompt centred on the trigger or, with no trigger, enough to cover the document."""
        vocabulary = self.vocabulary
        roles = [role for role in self.ontology[event.type].roles if role not in without]
        schema = self.schema(event.type, roles)
        length = self.settings.input_length - len(schema) - _MARKERS
        for window in (
            [whole.around(event.trigger, length)]
            if event.trigger
            else whole.cover(length, length // 4)
        ):
            context = window.marked(event.trigger, vocabulary.trigger)
            ids = [*schema, vocabulary.separator, *context, vocabulary.end]
            yield Prompt(ids, len(schema), roles, event, window, whole)

    def schema(self, type_name: str, roles: Sequence[str]) -> list[int]:
        """The type's name in words and each role's token, each followed by any description."""
        event_type = self.ontology[type_name]
        ids = self.vocabulary.encode(f"{as_words(type_name)} {event_type.description}")
        for role in roles:
            ids += [self.vocabulary.role_ids[role], *self.vocabulary.encode(event_type.roles[role])]
        if 2 * len(ids) > self.settings.input_length:
            raise UserError(
                f"The schema of {type_name!r} takes {len(ids)} tokens, over half of the input. "
                f"Shorten its descriptions, or raise extractor.input_length to {2 * len(ids)}."
            )
        return ids

    def taught(self, prompt: Prompt) -> dict[Argument, list[int]]:
        """The gold arguments that the record can hold, in text order, with their tokens."""
        taught: dict[Argument, list[int]] = {}
        room = self.settings.target_length - 1
        gold = [a for a in prompt.event.arguments or () if a.role in prompt.roles]
        for argument in sorted(gold, key=lambda a: (a.start, a.end, a.role)):
            ids = prompt.window.ids_of(argument.span) if argument.span else []
            pair = [*ids, self.vocabulary.role_ids[argument.role]]
            if ids and len(pair) <= room and pair not in taught.values():
                taught[argument] = pair
                room -= len(pair)
        return taught

    def record(self, prompt: Prompt) -> list[int]:
        """The training target."""
        return [id_ for pair in self.taught(prompt).values() for id_ in pair] + [
            self.vocabulary.end
        ]

    def grammar(self, prompt: Prompt) -> role_records.Grammar:
        roles = [self.vocabulary.role_ids[role] for role in prompt.roles]
        return role_records.Grammar(prompt.window, roles, self.vocabulary.end)

    def arguments(self, prompt: Prompt, record: Generated) -> Iterator[Argument]:
        """The arguments of a record's first event, each scored by the probability of its tokens."""
        roles = self.vocabulary.role_names
        for event, place, role in role_records.parse(
            record.tokens, roles, self.vocabulary.separator
        ):
            ids = record.tokens[place]
            score = round(math.prod(record.probabilities[place.start : place.stop + 1]), 4)
            # Free decoding may spell a span with other tokens than the window's, or make one up.
            text = self.vocabulary.decode(ids)
            matches = list(prompt.window.find(ids)) or list(prompt.whole.find_text(text))
            if event == 0 and matches:
                span = _nearest(matches, prompt.event.trigger)
                yield Argument(roles[role], span.text, span.start, span.end, score)
            elif event == 0:
                yield Argument(roles[role], text, score=score)


def _nearest(spans: list[Span], trigger: Span | None) -> Span:
    if trigger is None:
        return spans[0]
    return min(spans, key=lambda span: max(trigger.start - span.end, span.start - trigger.end, 0))
