"""Writing documents, in the format that the file's name asks for."""

import json
from collections.abc import Iterable
from itertools import batched
from types import ModuleType

from docevent.errors import UserError
from docevent.formats import json_file, jsonl, label_studio_writer, parquet, sheets, table_writer
from docevent.ontology import Ontology
from docevent.records import Document
from docevent.storage import Location

_DOCUMENTS_AT_ONCE = 2000
_ONLY_READ = (".tsv", ".txt", ".ann", ".gz", ".zip", ".html", *sheets.WORKBOOKS)


def write(documents: Iterable[Document], location: Location) -> None:
    check_writable(location)
    batches = batched(documents, _DOCUMENTS_AT_ONCE)
    join(map(encoding(location).encode, batches), location, {})


def check_writable(location: Location) -> None:
    if str(location).lower().endswith(_ONLY_READ):
        raise UserError(
            f"Cannot write {location} in that format; name a .jsonl, .parquet, .json, .csv or "
            f"{label_studio_writer.SUFFIX} file."
        )


def encoding(location: Location) -> ModuleType:
    """The module whose `encode` makes this file's parts, which may be made apart and joined."""
    return parquet if str(location).lower().endswith(".parquet") else jsonl


def join(parts: Iterable[bytes], location: Location, ontology: Ontology) -> None:
    name = str(location).lower()
    records = (json.loads(line) for part in parts for line in part.splitlines())
    if name.endswith(label_studio_writer.SUFFIX):
        label_studio_writer.write(records, location, ontology)
    elif name.endswith(".json"):
        json_file.write(records, location)
    elif name.endswith(".csv"):
        table_writer.write(records, location)
    else:
        encoding(location).join(parts, location)
