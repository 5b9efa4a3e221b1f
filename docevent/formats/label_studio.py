"""Label Studio's JSON export. A relation from a trigger to a span makes that span its argument."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from docevent.errors import UserError
from docevent.formats import columns, objects
from docevent.formats.finding import Finder
from docevent.formats.sources import Input
from docevent.formats.validation import Row, offset

# The controls of the labelling config that docevent writes.
TRIGGER, ARGUMENT, EVENT, EVENT_ARGUMENT = "trigger", "argument", "event", "event_argument"
OF_TYPE = " \u203a "  # between the type and the role, in a label of EVENT_ARGUMENT

type Result = dict[str, Any]


def is_task(record: Any) -> bool:
    return (
        isinstance(record, dict)
        and isinstance(record.get("data"), dict)
        and "text" not in columns.recognize(record)
    )


def read(file: Input) -> Iterator[Row]:
    return records(objects.read(file.location), file)


def records(tasks: Sequence[Row], file: Input) -> Iterator[Row]:
    place = ""
    try:
        annotations = []
        for place, task in tasks:  # noqa: B007
            results = _results(task)
            annotations.append(None if results is None else _Annotation.of(results))
        types, unclear = _types([annotation for annotation in annotations if annotation])
        if file.labels:
            known = set(map(columns.key, file.labels.types))
            types |= {label for label in unclear if columns.key(label) in known}
        for (place, task), annotation in zip(tasks, annotations, strict=True):
            record = _record(task)
            if annotation:
                if not file.labels:
                    annotation.refuse(place, unclear)
                record["events"] = annotation.events(place, Finder(record["text"]), types)
            yield place, record
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{place}: this is not a Label Studio task of text: {reason}.") from None


def _results(task: dict[str, Any]) -> list[Result] | None:
    """The latest annotation's. Predictions count only in a file that was never imported."""
    made = task["annotations"] if "annotations" in task else task.get("predictions", [])
    kept = [each for each in made if not each.get("was_cancelled")]
    kept.sort(key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""))
    return kept[-1]["result"] if kept else None


def _record(task: dict[str, Any]) -> dict[str, Any]:
    data = dict(task["data"])
    names = columns.recognize(data)
    if not isinstance(text := data.pop(names["text"]), str):
        raise TypeError(f"its {names['text']} is not a string")
    id_, title = (data.pop(names.get(name), None) for name in ("id", "title"))
    meta = data.pop("meta") if isinstance(data.get("meta"), dict) else {}
    id_ = task.get("id") if id_ is None else id_
    return {"id": id_, "text": text, "title": title or None, "meta": meta | data}


@dataclass
class _Annotation:
    regions: dict[tuple[Any, str], Result] = field(default_factory=dict)  # by id and label
    links: list[tuple[Any, Any, str | None]] = field(default_factory=list)  # from, to, and a role
    choices: list[tuple[str, str]] = field(default_factory=list)  # a control, and its choice

    @classmethod
    def of(cls, results: list[Result]) -> _Annotation:
        own = cls()
        for number, result in enumerate(results):
            if result["type"] == "labels":
                for label in result["value"]["labels"]:
                    own.regions[result.get("id", number), label] = result
            elif result["type"] == "choices" and "start" not in result["value"]:
                own.choices += [(result["from_name"], name) for name in result["value"]["choices"]]
        triggers = {id_ for (id_, _), r in own.regions.items() if _control(r) == TRIGGER}
        for link in (result for result in results if result["type"] == "relation"):
            ends = link["from_id"], link["to_id"]
            is_reversed = link.get("direction") == "left"
            if len(triggers.intersection(ends)) == 1:  # it may be drawn either way
                is_reversed = ends[1] in triggers
            source, target = reversed(ends) if is_reversed else ends
            own.links += [(source, target, role) for role in link.get("labels") or [None]]
        return own

    def refuse(self, place: str, unclear: set[str]) -> None:
        for (_, label), region in self.regions.items():
            if label in unclear and not _control(region):
                raise UserError(
                    f"{place}: no relation shows whether {label!r} is an event type. Draw one, "
                    "or `convert` the file with an --ontology that lists the types."
                )

    def events(self, place: str, finder: Finder, types: set[str]) -> list[dict[str, Any]]:
        """With no relation in the whole file, the spans are a choice's arguments, or triggers."""
        chosen = (name for control, name in self.choices if control == EVENT or not types)
        whole: dict[str, Result] = {name: {"type": name, "arguments": []} for name in chosen}
        triggered: dict[Any, list[dict[str, Any]]] = {}
        fillers: dict[Any, list[dict[str, Any]]] = {}
        targets, loose = {target for _, target, _ in self.links}, []
        for (id_, label), region in self.regions.items():
            control, filler = _control(region), {"role": label, **_span(place, region, finder)}
            fillers.setdefault(id_, []).append(filler)
            if control == EVENT_ARGUMENT:
                name, _, own_role = label.partition(OF_TYPE)
                event = whole.setdefault(name, {"type": name, "arguments": []})
                event["arguments"].append(filler | {"role": own_role})
            elif control == TRIGGER or (not control and (label in types or not (types or whole))):
                trigger = {key: filler[key] for key in ("text", "start", "end")}
                event = {"type": label, "trigger": trigger, "arguments": []}
                triggered.setdefault(id_, []).append(event | {"score": region.get("score")})
            elif id_ not in targets and (control or not types):
                loose.append(filler)
        for source, target, role in self.links:
            if source not in triggered:
                raise UserError(f"{place}: a relation starts at a span that is no trigger.")
            for event in triggered[source]:
                event["arguments"] += [f | {"role": role or f["role"]} for f in fillers[target]]
        events = [*(event for each in triggered.values() for event in each), *whole.values()]
        if loose and len(events) != 1:
            raise UserError(f"{place}: draw a relation to {loose[0]['text']!r} from its trigger.")
        if loose:
            events[0]["arguments"] += loose
        return events


def _types(annotations: list[_Annotation]) -> tuple[set[str], set[str]]:
    """The types, and the labels that may be types or not.

    A type mostly starts relations. A label in no relation goes with the rest of its control.
    """
    balance, by_control = Counter[str](), defaultdict(set)
    for annotation in annotations:
        sources, targets = ({link[end] for link in annotation.links} for end in (0, 1))
        for (id_, label), region in annotation.regions.items():
            by_control[region["from_name"]].add(label)
            if id_ in sources or id_ in targets:
                balance[label] += 1 if id_ in sources else -1
    types = {label for label in balance if balance[label] >= 0}
    roles = balance.keys() - types
    unclear = set[str]()
    for labels in by_control.values():
        if labels & types and not labels & roles:
            types |= labels
        elif labels & types or not labels & roles:
            unclear |= labels - roles
    return types, unclear - types if types else set()


def _control(region: Result) -> str | None:
    name = region["from_name"]
    return name if name in (TRIGGER, ARGUMENT, EVENT_ARGUMENT) else None


def _span(place: str, region: Result, finder: Finder) -> dict[str, Any]:
    value = region["value"]
    start = offset(value["start"])
    words = value.get("text") or finder.text[start : offset(value["end"])]
    # The editor exports a line break within a span as a backslash and an n.
    spans = (finder.near(each, start) for each in (words, words.replace("\\n", "\n")))
    if span := next(filter(None, spans), None):
        return vars(span)
    raise UserError(f"{place}: {words!r} is not in the text.")
