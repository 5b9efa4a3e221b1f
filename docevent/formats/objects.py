"""The objects of a JSON, JSON Lines or Parquet file, whatever they stand for."""

from contextlib import suppress
from types import ModuleType

from docevent.errors import UserError
from docevent.formats import content, json_file, jsonl, parquet
from docevent.formats.validation import Row

HEAD = 100  # objects


def container(location: str) -> ModuleType:
    suffix = content.suffix(location)
    if suffix == ".parquet":
        return parquet
    return json_file if suffix == ".json" and not jsonl.has_lines(location) else jsonl


def read(location: str) -> list[Row]:
    return list(container(location).read(location))


def has_parts(location: str) -> bool:
    """Whether its container can give its `head`, its `bounds` and a part between those."""
    return not content.is_gzipped(location) and container(location) is not json_file


def head(location: str) -> list[Row]:
    rows = []
    with suppress(UserError):  # the part that holds the fault will raise it
        for row in container(location).head(location, HEAD):
            rows.append(row)
    return rows
