"""Where `predict` writes, and which of its files are done."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Self

from docevent import formats, storage
from docevent.errors import UserError
from docevent.formats import Shard, sources, writing
from docevent.formats.layout import Labels
from docevent.ontology import Ontology
from docevent.storage import File, Location
from docevent.workflows.lock import exclusively
from docevent.workflows.output import lasting

_RECORDS = (".jsonl", ".parquet")
_UNSURE = "unsure"


@dataclass(frozen=True)
class Target:
    """An output file and the input files that make it."""

    location: str
    files: tuple[tuple[str, File], ...]  # each with its name
    format: str
    ontology: Ontology = field(compare=False)  # the model's

    @property
    def source(self) -> File:
        """The only one, in a mirror."""
        return self.files[0][1]

    @property
    def labels(self) -> Labels | None:
        return Labels.of(self.ontology)

    @cached_property
    def shards(self) -> list[Shard]:
        return [
            shard
            for name, file in self.files
            for shard in formats.shards(file, name, self.format, self.labels)
        ]


@dataclass(frozen=True)
class Destination:
    name: str  # as the user typed it
    mirror: str | None  # the output, if it is a folder whose files mirror the input's
    state: str
    recipe: dict[str, Any]  # all that predictions depend on, besides the documents
    targets: dict[str, Target]  # by path below the output

    @classmethod
    def of(
        cls, source: Location, output: Location, recipe: dict[str, Any], ontology: Ontology
    ) -> Self:
        files, where, format = sources.expand(source), lasting(output), recipe["format"]
        files = {name: file.absolute() for name, file in files.items()}
        if not _is_folder(source, output):
            writing.check_writable(output)
            parent, _, name = where.rpartition("/")
            targets = {name: Target(where, tuple(files.items()), format, ontology)}
            destination = cls(str(output), None, f"{parent}/_{name}.unfinished", recipe, targets)
        else:
            targets = {
                _mirrored(n): Target(f"{where}/{_mirrored(n)}", ((n, f),), format, ontology)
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
        if not storage.is_file(source) and where.startswith(f"{storage.absolute(source)}/"):
            raise UserError(
                f"{output} lies in {source}, so it would be read next time. Name another."
            )
        return destination

    @property
    def parts(self) -> str:
        """The folder for finished shards."""
        return f"{self.state}/parts/{digest(json.dumps(self.recipe, sort_keys=True))}"

    @contextmanager
    def claimed(self) -> Iterator[list[Target]]:
        """Keeps other runs out, and yields the files that remain to be written."""
        with exclusively(self.state, self.name):
            yield self._remaining(self.mirror) if self.mirror else list(self.targets.values())
            storage.remove_folder(f"{self.state}/parts")

    def write(self, target: Target, contents: Iterable[bytes]) -> None:
        def then_marked() -> Iterator[bytes]:
            yield from contents
            self._mark(target, _UNSURE)  # before the file appears, so that it is known as ours

        if len(target.shards) > 1:
            storage.remove_partials(target.location)
        writing.join(then_marked(), target.location, target.ontology)
        self._mark(target, _version(target))

    def _mark(self, target: Target, version: str) -> None:
        """The names of empty files say what each output was made from: one listing reads them."""
        if not self.mirror:
            return
        if not self._marks:
            storage.write_json(f"{self.state}/recipe.json", self.recipe)
        name, mark = self._name(target), (_source(target), version)
        storage.write_text(f"{self.state}/made/{'-'.join((name, *mark))}", "")
        for old in self._marks.get(name, set()) - {mark}:
            storage.remove_file(f"{self.state}/made/{'-'.join((name, *old))}")
        self._marks[name] = {mark}

    def _remaining(self, folder: str) -> list[Target]:
        """A file is done if its output is there, and it has not changed since."""
        earlier = storage.read_json(f"{self.state}/recipe.json") if self._marks else self.recipe
        if changed := [key for key, value in self.recipe.items() if earlier.get(key) != value]:
            raise UserError(
                f"{self.name} holds predictions with another {changed[0]}. "
                "Name another output, or delete that one."
            )
        present, remaining = storage.files(folder), []
        for name, target in self.targets.items():
            marks = self._marks.get(self._name(target), set())
            if name in present and _source(target) not in dict(marks):
                raise UserError(
                    f"{self.name} already has a {name!r} that was not made from "
                    f"{target.source.location}. Name another output."
                )
            if name not in present or marks != {(_source(target), _version(target))}:
                remaining.append(target)
        return remaining

    def _name(self, target: Target) -> str:
        return digest(target.location.removeprefix(self.mirror or ""))

    @cached_property
    def _marks(self) -> dict[str, set[tuple[str, str]]]:
        """For each output file, its source and that source's version."""
        marks: dict[str, set[tuple[str, str]]] = {}
        for file in storage.files(f"{self.state}/made"):
            if not file.startswith("."):
                name, source, version = file.split("-")
                marks.setdefault(name, set()).add((source, version))
        return marks


def _is_folder(source: Location, output: Location) -> bool:
    if storage.exists(output):
        return not storage.is_file(output)
    named_as_file = "." in str(output).rpartition("/")[2]
    return str(output).endswith("/") or not (named_as_file or storage.is_file(source))


def _mirrored(name: str) -> str:
    return name if name.lower().endswith(_RECORDS) else f"{name}.jsonl"


def _source(target: Target) -> str:
    return digest(target.source.location)


def _version(target: Target) -> str:
    return digest(repr((target.source.size, target.source.changed)))


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
