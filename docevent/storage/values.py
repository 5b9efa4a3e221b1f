"""Small files of JSON and YAML, as Python's values."""

import json
from typing import Any

import yaml

from docevent.errors import UserError
from docevent.storage.filesystem import Location, read_bytes, write_text


def read_yaml(location: Location) -> Any:
    try:
        return yaml.load(read_bytes(location), _YamlLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"{location}, line {line}: this is not valid YAML: {error.problem}."
        ) from None
    except yaml.YAMLError:
        raise UserError(f"{location} is not text in UTF-8; save it as UTF-8.") from None


def read_json(location: Location) -> Any:
    try:
        return json.loads(read_bytes(location))
    except ValueError as error:
        raise UserError(f"{location} is not JSON: {error}.") from None


def write_json(location: Location, value: Any) -> None:
    write_text(location, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


class _YamlLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name!r} stands twice", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)
