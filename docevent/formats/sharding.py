"""Files in parts that can be read by themselves."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from docevent import storage
from docevent.errors import UserError
from docevent.formats import objects, readers, sources
from docevent.formats.ids import Namer
from docevent.formats.layout import Labels
from docevent.formats.reading import inputs, read_inputs
from docevent.formats.sources import Input
from docevent.records import Document
from docevent.storage import File, Location

_DOCUMENTS_IN_A_SHARD = 500
_SMALL = 2**18  # bytes of a file that is not worth reading just to cut it


@dataclass(frozen=True)
class Shard:
    """Bytes of JSON Lines or rows of Parquet; or documents of a file that has to be read whole."""

    location: str
    name: str
    format: str
    is_seekable: bool = False
    start: int = 0
    stop: int | None = None

    def read(self, labels: Labels | None = None) -> list[Document]:
        if self.is_seekable:
            container = objects.container(self.location)
            return list(map(Namer(), container.read_part(self.location, self.start, self.stop)))
        whole = _whole(storage.file(self.location), self.name, self.format, labels)
        return whole[self.start : self.stop]


@dataclass(frozen=True)
class Stream:
    """A source's documents. Each pass reads them again, and holds one shard at a time."""

    source: Location
    format: str

    @property
    def is_plain(self) -> bool:
        """Whether it is all records that stand alone, in JSON Lines or Parquet."""
        files = inputs(self.source, self.format)
        return all(readers.is_seekable(file.location, self.format) for file in files)

    def __iter__(self) -> Iterator[Document]:
        for name, file in sources.expand(self.source).items():
            for shard in shards(file, name, self.format):
                yield from shard.read()


def shards(file: File, name: str, format: str, labels: Labels | None = None) -> list[Shard]:
    """At least one. They must be read with the same `labels`."""
    readers.check_format(format)
    is_seekable, bounds = False, []
    with suppress(UserError):  # reading the shard will raise it
        if readers.is_seekable(file.location, format):
            is_seekable, bounds = True, objects.container(file.location).bounds(file)
        elif file.size > _SMALL:
            count = len(_whole(file, name, format, labels))
            bounds = [*range(0, count, _DOCUMENTS_IN_A_SHARD), count]
    parts = [Shard(file.location, name, format, is_seekable, *part) for part in pairwise(bounds)]
    return parts or [Shard(file.location, name, format)]


@lru_cache(maxsize=1)
def _whole(file: File, name: str, format: str, labels: Labels | None) -> list[Document]:
    return read_inputs([Input(file.location, name, labels)], format)
