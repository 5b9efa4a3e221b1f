"""Records as Label Studio's pre-annotated tasks, and the labelling config that shows them."""

from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from docevent import storage
from docevent.formats import json_file
from docevent.formats.label_studio import ARGUMENT, EVENT, EVENT_ARGUMENT, OF_TYPE, TRIGGER, Result
from docevent.ontology import Ontology
from docevent.storage import Location

SUFFIX = ".label-studio.json"

_TEXT = "text"


def write(records: Iterable[dict[str, Any]], location: Location, ontology: Ontology) -> None:
    """The config also offers those labels of `ontology` that no record has."""
    roles = {name: dict.fromkeys(kind.roles) for name, kind in ontology.items()}
    has_trigger: set[bool] = set()

    def tasks() -> Iterator[dict[str, Any]]:
        for record in records:
            for event in record.get("events", ()):
                seen = dict.fromkeys(argument["role"] for argument in event.get("arguments", ()))
                roles.setdefault(event["type"], {}).update(seen)
                has_trigger.add("trigger" in event)
            yield _task(record)

    json_file.write(tasks(), location)
    config = _config(roles, has_trigger or {True, False})
    storage.write_text(f"{str(location)[: -len('.json')]}.xml", config)


def _task(record: dict[str, Any]) -> dict[str, Any]:
    task: dict[str, Any] = {
        "data": {key: record[key] for key in ("id", _TEXT, "title", "meta") if key in record}
    }
    if "events" in record:
        task["predictions"] = [{"model_version": "docevent", "result": _results(record["events"])}]
    return task


def _results(events: list[dict[str, Any]]) -> list[Result]:
    regions: dict[tuple[Any, ...], Result] = {}
    links, choices = [], []

    def region(control: str, label: str, span: dict[str, Any], score: Any, own: int = 0) -> str:
        """Events share an argument's region, since two in one place would hide each other."""
        value = {key: span[key] for key in ("start", "end", "text")} | {"labels": [label]}
        result = {"id": f"r{len(regions)}", **_result(control, "labels", value)}
        result |= {} if score is None else {"score": score}
        return regions.setdefault((control, label, span["start"], span["end"], own), result)["id"]

    for number, event in enumerate(events):
        placed = [a for a in event.get("arguments", ()) if a["start"] is not None]
        if "trigger" in event:
            source = region(TRIGGER, event["type"], event["trigger"], event.get("score"), number)
            for each in placed:
                target = region(ARGUMENT, each["role"], each, each.get("score"))
                links.append(
                    {"type": "relation", "from_id": source, "to_id": target, "direction": "right"}
                )
        else:
            choices.append(event["type"])
            for each in placed:
                region(
                    EVENT_ARGUMENT, event["type"] + OF_TYPE + each["role"], each, each.get("score")
                )
    chosen = _result(EVENT, "choices", {"choices": list(dict.fromkeys(choices))})
    return [*regions.values(), *links, *[chosen] * bool(choices)]


def _result(control: str, kind: str, value: dict[str, Any]) -> Result:
    return {"from_name": control, "to_name": _TEXT, "type": kind, "value": value}


def _config(roles: dict[str, dict[str, None]], has_trigger: set[bool]) -> str:
    view = Element("View")

    def control(name: str, heading: str, kind: str, labels: Iterable[str], **options: str) -> None:
        if labels := sorted(set(labels)):
            SubElement(view, "Header", value=heading)
            parent = SubElement(view, f"{kind}s", options, name=name, toName=_TEXT)
            for label in labels:
                SubElement(parent, kind, value=label)

    pairs = [(name, role) for name, each in roles.items() for role in each]
    if True in has_trigger:
        control(TRIGGER, "Triggers", "Label", roles)
        heading = "Arguments: draw a relation to each from its trigger"
        control(ARGUMENT, heading, "Label", (role for _, role in pairs))
    if False in has_trigger:
        control(EVENT, "Events of the whole text", "Choice", roles, choice="multiple")
        control(EVENT_ARGUMENT, "Their arguments", "Label", map(OF_TYPE.join, pairs))
    SubElement(view, "Text", name=_TEXT, value=f"${_TEXT}")
    indent(view)
    return tostring(view, encoding="unicode") + "\n"
