"""Where `predict` writes, and what it keeps there so that no finished work is done again."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import takewhile
from typing import Any, Self

from docevent import formats, storage
from docevent.errors import UserError
from docevent.formats import Shard, sources
from docevent.records import Document
from docevent.storage import File, Location
from docevent.workflows.lock import exclusively
from docevent.workflows.output import lasting

_RECORDS = (".jsonl", ".parquet")


@dataclass(frozen=True)
class Part:
    """A shard's predictions, encoded for the output file."""

    key: str
    documents: int
    failed: int
    content: bytes


@dataclass(frozen=True)
class Target:
    """An output file and the input files that make it."""

    location: str
    files: tuple[File, ...]
    format: str

    @cached_property
    def shards(self) -> list[Shard]:
        return [shard for file in self.files for shard in formats.shards(file, self.format)]


@dataclass(frozen=True)
class Destination:
    name: str  # as the user typed it
    mirror: str | None  # the output, if it is a folder whose files mirror the input's
    state: str
    recipe: dict[str, Any]  # all that predictions depend on, besides the documents
    targets: dict[str, Target]  # by path below the output

    @classmethod
    def of(cls, source: Location, output: Location, recipe: dict[str, Any]) -> Self:
        files, where, format = sources.expand(source), lasting(output), recipe["format"]
        files = {name: file.absolute() for name, file in files.items()}
        if not _is_folder(source, output):
            formats.check_writable(output)
            parent, _, name = where.rpartition("/")
            targets = {name: Target(where, tuple(files.values()), format)}
            destination = cls(str(output), None, f"{parent}/_{name}.unfinished", recipe, targets)
        else:
            targets = {
                _mirrored(n): Target(f"{where}/{_mirrored(n)}", (f,), format)
                for n, f in files.items()
            }
            for name in files.keys() & {_mirrored(n) for n in files if _mirrored(n) != n}:
                raise UserError(f"Two input files would both be written to {output}/{name}.")
            destination = cls(str(output), where, f"{where}/_docevent", recipe, targets)
        if any(f"{file.location}/".startswith(f"{where}/") for file in files.values()):
            raise UserError(
                f"{output} is the input or a part of it, and its labels would be lost. "
                "Name another output."
            )
        return destination

    @contextmanager
    def claimed(self) -> Iterator[list[Target]]:
        """Keeps other runs out, and yields the files that remain to be written."""
        with exclusively(self.state, self.name):
            yield self._remaining() if self.mirror else list(self.targets.values())
            storage.remove_folder(f"{self.state}/parts")

    def finished(self, target: Target) -> list[str]:
        """The keys of the first shards, as far as an earlier attempt predicted them."""
        if len(target.shards) == 1 or not self._kept:
            return []
        keys = (part_key(shard.read(), target.location) for shard in target.shards)
        return list(takewhile(self._kept.__contains__, keys))

    def keep(self, target: Target, part: Part) -> None:
        if len(target.shards) > 1:
            with storage.writing(f"{self._parts}/{part.key}") as stream:
                stream.write(f"{part.documents} {part.failed}\n".encode() + part.content)

    def load(self, key: str) -> Part:
        counts, _, content = storage.read_bytes(f"{self._parts}/{key}").partition(b"\n")
        documents, failed = map(int, counts.split())
        return Part(key, documents, failed, content)

    def write(self, target: Target, contents: Iterable[bytes]) -> None:
        if self.mirror and not storage.exists(record := f"{self.state}/recipe.json"):
            storage.write_json(record, self.recipe)
        formats.records(target.location).join(contents, target.location)
        if self.mirror:
            storage.write_text(f"{self.state}/done/{_version(target)}", "")

    def _remaining(self) -> list[Target]:
        """A file is done if its output is there, and it has not changed since."""
        present = storage.files(self.mirror or "")
        ours = present.keys() & self.targets.keys()
        if not any(name.startswith("_docevent/done/") for name in present):
            if "_docevent/recipe.json" not in present and ours:
                raise UserError(f"{self.name} already has a {min(ours)!r}. Name another output.")
            storage.remove_file(f"{self.state}/recipe.json")  # it finished no file
            return list(self.targets.values())
        earlier = storage.read_json(f"{self.state}/recipe.json")
        if changed := [key for key, value in self.recipe.items() if earlier.get(key) != value]:
            raise UserError(
                f"{self.name} holds predictions with another {changed[0]}. "
                "Name another output, or delete that one."
            )
        return [
            target
            for name, target in self.targets.items()
            if name not in present or f"_docevent/done/{_version(target)}" not in present
        ]

    @cached_property
    def _parts(self) -> str:
        return f"{self.state}/parts/{_digest(json.dumps(self.recipe, sort_keys=True))}"

    @cached_property
    def _kept(self) -> set[str]:
        return set(storage.files(self._parts))


def part_key(documents: Sequence[Document], location: str) -> str:
    """Of the content and not the place, so that mending a late line keeps the earlier shards."""
    return _digest(repr((formats.records(location).__name__, documents)))


def _is_folder(source: Location, output: Location) -> bool:
    if storage.exists(output):
        return not storage.is_file(output)
    named_as_file = "." in str(output).rpartition("/")[2]
    return str(output).endswith("/") or not (named_as_file or storage.is_file(source))


def _mirrored(name: str) -> str:
    return name if name.lower().endswith(_RECORDS) else f"{name}.jsonl"


def _version(target: Target) -> str:
    (file,) = target.files
    return _digest(repr((file.location, file.size, file.changed)))


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
