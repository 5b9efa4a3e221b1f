"""A file that is read whole, gzipped or not."""

import gzip
import zlib
from pathlib import PurePosixPath

from docevent import storage
from docevent.errors import UserError
from docevent.storage import Location

MOST_BYTES = 2**30
_BYTES_AT_ONCE = 2**24


def suffix(location: Location) -> str:
    """`.csv` for `News.CSV.gz`."""
    return PurePosixPath(str(location).lower().removesuffix(".gz")).suffix


def is_gzipped(location: Location) -> bool:
    return str(location).lower().endswith(".gz")


def read_bytes(location: Location) -> bytes:
    with storage.reading(location) as stream:
        check_size(storage.file(location).size, location)
        if not is_gzipped(location):
            return stream.read()
        unpacked, parts = gzip.GzipFile(fileobj=stream), []
        try:
            while part := unpacked.read(_BYTES_AT_ONCE):  # one read would reserve the whole limit
                parts.append(part)
                check_size(sum(map(len, parts)), location)
        except gzip.BadGzipFile, EOFError, zlib.error:
            raise UserError(f"{location} is not a whole gzip file.") from None
        return b"".join(parts)


def read_text(location: Location) -> str:
    import chardet

    content = read_bytes(location)
    found = chardet.detect(
        content, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(content) + 1
    )
    if not (found["encoding"] or "").lower().startswith("utf"):
        _refuse_damaged_utf8(content, location)
    try:
        return content.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError:
        raise UserError(f"{location} is not text in a known encoding; save it as UTF-8.") from None


def _refuse_damaged_utf8(content: bytes, location: Location) -> None:
    """One stray byte would have every other accent misread."""
    text = content.decode(errors="replace")
    if 0 < 2 * text.count("\ufffd") < len(text) - len(text.encode("ascii", "ignore")):
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise UserError(f"{location}, line {line}: this is not UTF-8, unlike the rest of the file.")


def check_size(size: int, location: Location) -> None:
    if size > MOST_BYTES:
        raise UserError(
            f"{location} holds over {MOST_BYTES / 2**30:g} GB, the most that is read at once. "
            "Split it into a folder of files."
        )
