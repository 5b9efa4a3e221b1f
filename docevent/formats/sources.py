"""The files that an input names: one file, a folder or prefix, or a glob."""

import glob
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from docevent import storage
from docevent.errors import UserError
from docevent.formats.layout import Evidence, Labels
from docevent.storage import File, Location

# Such as `_SUCCESS`, `.part-0.crc`, Excel's `~$a.xlsx`, and brat's files, which go with a text.
_BESIDE_THE_DATA = re.compile(
    r"(^|/)([._]|~\$|(README|LICEN[CS]E|Thumbs\.db|desktop\.ini)(\.\w+)?$)|\.(ann|conf)(\.gz)?$"
)


@dataclass(frozen=True)
class Input:
    """What a reader is given."""

    location: str
    name: str  # its path below the folder or the glob that named it
    labels: Labels | None = None
    evidence: Evidence = field(default_factory=Evidence)  # shared by the files of one source


def expand(source: Location) -> dict[str, File]:
    """The files in order, each by its path below the folder that they share."""
    text = str(source)
    if storage.is_file(text):
        return {PurePosixPath(text).name: storage.file(text)}
    if storage.exists(text):
        found = _visible(text)
    elif glob.has_magic(text):
        folder = re.split(r"[^/]*[*?[]", text)[0]
        pattern = text.removeprefix(folder).split("/")
        below = _visible(folder or ".", None if "**" in pattern else len(pattern))
        found = {n: f for n, f in below.items() if _matches(n.split("/"), pattern)}
    else:
        raise UserError(f"{source} does not exist.")
    if not found:
        raise UserError(f"{source} is a folder or a pattern with no file of documents.")
    return found


def _visible(folder: str, depth: int | None = None) -> dict[str, File]:
    files = storage.files(folder, recursive=depth != 1)
    for name in files:
        if name.endswith(".ann") and f"{name.removesuffix('.ann')}.txt" not in files:
            raise UserError(f"{files[name].location} has no .txt file beside it.")
    return {name: file for name, file in files.items() if not _BESIDE_THE_DATA.search(name)}


def _matches(parts: list[str], pattern: list[str]) -> bool:
    if not parts or not pattern:
        return parts == pattern
    if pattern[0] == "**":
        return _matches(parts, pattern[1:]) or _matches(parts[1:], pattern) or len(pattern) == 1
    return fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
