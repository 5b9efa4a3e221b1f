"""Readers and writers of documents."""

from docevent.formats.reading import read
from docevent.formats.sharding import Shard, Stream, shards
from docevent.formats.writing import write

__all__ = ["Shard", "Stream", "read", "shards", "write"]
