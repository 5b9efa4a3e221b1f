"""BART-Gen's published WikiEvents output (Li et al. 2021), from filled templates to records."""

import json
import re
from dataclasses import replace

from docevent.records import Argument
from tests.corpora import shared

SLOT = re.compile(r"<arg(\d+)>")


def predictions(gold):
    """The output has one line for each gold event, in gold's order."""
    ontology = json.loads(shared("data/wikievents/event_role_KAIROS.json").read_bytes())
    path = shared("data/wikievents/bart-gen-predictions.jsonl")
    lines = map(json.loads, path.read_bytes().splitlines())

    def predicted(document, event):
        line = next(lines)
        assert line["doc_key"] == document.id
        if event.type not in ontology:
            return replace(event, arguments=())
        arguments = [
            argument
            for role, phrase in fillers(ontology[event.type], line["predicted"])
            for argument in located(role, phrase, document.text, event.trigger)
        ]
        return replace(event, arguments=tuple(dict.fromkeys(arguments)))

    return [replace(d, events=tuple(predicted(d, e) for e in d.events)) for d in gold]


def fillers(schema, output):
    """Walk template and output together. A slot takes all up to the template's next word."""
    template, words = schema["template"].split(), output.split()
    for piece, following in zip(template, [*template[1:], None], strict=True):
        slot = SLOT.match(piece)
        length = 1
        if slot and words and words[0] != "<arg>":
            length = words.index(following) if following in words else len(words)
            if length:
                yield schema["roles"][int(slot[1]) - 1], " ".join(words[:length])
        words = words[length:]


def located(role, phrase, text, trigger):
    """The phrase nearest the trigger. One that is absent may be a list joined by "and"."""

    def words_away(match):
        return text.count(" ", min(match.end(), trigger.end), max(match.start(), trigger.start))

    if matches := list(re.finditer(rf"(?<![^ ]){re.escape(phrase)}(?![^ ])", text)):
        return [Argument(role, phrase, *min(matches, key=words_away).span())]
    if " and " in phrase:
        return [a for part in phrase.split(" and ") for a in located(role, part, text, trigger)]
    return [Argument(role, phrase)]
