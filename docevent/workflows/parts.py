"""The finished shards of a `predict`, kept until their file is whole so that a rerun skips them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from docevent import storage
from docevent.errors import UserError
from docevent.formats import writing
from docevent.records import Document
from docevent.workflows.destination import Target, digest


@dataclass(frozen=True)
class Part:
    """A shard's predictions, encoded for the output file."""

    key: str = ""
    documents: int = 0
    failed: int = 0
    content: bytes = b""
    fault: str | None = None  # why the shard could not be read


@dataclass(frozen=True)
class Parts:
    folder: str

    def finished(self, target: Target) -> list[str]:
        """The keys of the first shards, as far as an earlier attempt predicted them."""
        keys: list[str] = []
        if len(target.shards) > 1 and self._kept:
            with suppress(UserError):  # predicting that shard will raise it
                for shard in target.shards:
                    key = part_key(shard.read(target.labels), target.location)
                    if key not in self._kept:
                        break
                    keys.append(key)
        return keys

    def keep(self, target: Target, part: Part) -> None:
        if len(target.shards) > 1:
            with storage.writing(f"{self.folder}/{part.key}") as stream:
                stream.write(f"{part.documents} {part.failed}\n".encode() + part.content)

    def load(self, key: str) -> Part:
        counts, _, content = storage.read_bytes(f"{self.folder}/{key}").partition(b"\n")
        documents, failed = map(int, counts.split())
        return Part(key, documents, failed, content)

    @cached_property
    def _kept(self) -> set[str]:
        return set(storage.files(self.folder))


def part_key(documents: Sequence[Document], location: str) -> str:
    """Of the content and not the place, so that mending a late line keeps the earlier shards."""
    return digest(repr((writing.encoding(location).__name__, documents)))
