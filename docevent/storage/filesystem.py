"""Files and folders by local path or URI. What is written appears whole or not at all."""

import errno
import glob
import io
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

import pyarrow as pa
from platformdirs import user_cache_dir
from pyarrow import fs

from docevent.errors import UserError

type Location = str | os.PathLike[str]

_BYTES_READ_AT_ONCE = 2**16


@dataclass(frozen=True)
class File:
    location: str
    size: int
    changed: int  # when, in nanoseconds

    def absolute(self) -> File:
        return replace(self, location=absolute(self.location))


def cache(name: str) -> Path:
    """A folder for what outlives a run: downloaded corpora, and summaries."""
    return Path(os.environ.get("DOCEVENT_DATA") or user_cache_dir("docevent"), name).absolute()


def absolute(location: Location) -> str:
    """A location that means the same in every worker, whatever its working folder."""
    return str(location).rstrip("/") if is_uri(location) else str(_local(location))


def exists(location: Location) -> bool:
    return _kind(location) != fs.FileType.NotFound


def is_file(location: Location) -> bool:
    return _kind(location) == fs.FileType.File


def file(location: Location) -> File:
    filesystem, path = _open(location)
    info = filesystem.get_file_info(path)
    return File(str(location), info.size, info.mtime_ns)


def files(location: Location, recursive: bool = True) -> dict[str, File]:
    """The files below a folder, if it exists, in the order of their paths relative to it."""
    filesystem, path = _open(location)
    selector = fs.FileSelector(path, allow_not_found=True, recursive=recursive)
    found = {i.path.removeprefix(path).lstrip("/"): i for i in filesystem.get_file_info(selector)}
    return {
        name: File(f"{str(location).rstrip('/')}/{name}", info.size, info.mtime_ns)
        for name, info in sorted(found.items())
        if info.is_file
    }


def reading(location: Location) -> io.BufferedReader:
    if not is_file(location):
        problem = "is a folder, a pipe or a device" if exists(location) else "does not exist"
        raise UserError(f"{location} {problem}.")
    filesystem, path = _open(location)
    return io.BufferedReader(filesystem.open_input_file(path), _BYTES_READ_AT_ONCE)


def read_bytes(location: Location) -> bytes:
    with reading(location) as stream:
        return stream.read()


@contextmanager
def writing(location: Location) -> Iterator[pa.NativeFile]:
    """A stream whose content replaces the file once the block has ended without an error."""
    if _kind(location) not in (fs.FileType.File, fs.FileType.NotFound):
        raise UserError(f"{location} is a folder, a pipe or a device; name a file to write.")
    filesystem, path = _open(location)
    # A bucket shows an upload only once it is whole, and cannot rename an object over 5 GB.
    folder, _, name = path.rpartition("/")
    local = filesystem.type_name == "local"
    partial = Path(folder or "/" if local else tempfile.gettempdir())
    partial /= f".{name[:100]}.{uuid.uuid4().hex[:8]}.partial"
    partial.parent.mkdir(parents=True, exist_ok=True)
    try:
        with pa.OSFile(str(partial), "wb") as stream:
            yield stream
            os.fsync(stream.fileno())  # a full disk may say so no sooner
        if local:
            partial.replace(path)
        else:
            copy_file(partial, location)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise UserError(
            f"There is no room to write {location}. Free some, and run the same command again."
        ) from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(location: Location, text: str) -> None:
    with writing(location) as stream:
        stream.write(text.encode())


def copy_file(source: Location, destination: Location) -> None:
    source_filesystem, source_path = _open(source)
    filesystem, path = _open(destination)
    if filesystem.type_name == "local":
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    fs.copy_files(
        source_path, path, source_filesystem=source_filesystem, destination_filesystem=filesystem
    )


def copy_folder(source: Location, destination: Location) -> None:
    if not exists(source):
        raise UserError(f"{source} does not exist.")
    for name, each in files(source).items():
        copy_file(each.location, f"{destination}/{name}")


def remove_file(location: Location) -> None:
    filesystem, path = _open(location)
    with suppress(FileNotFoundError):
        filesystem.delete_file(path)


def remove_partials(location: Location) -> None:
    """What killed writers of this file left beside it. Only for whoever has it to themselves."""
    if not is_uri(location):
        path = _local(location)
        for partial in path.parent.glob(f".{glob.escape(path.name[:100])}.{'?' * 8}.partial"):
            partial.unlink()


def remove_folder(location: Location) -> None:
    if exists(location):
        filesystem, path = _open(location)
        filesystem.delete_dir(path)


def remove_if_empty(location: Location) -> None:
    filesystem, path = _open(location)
    if filesystem.type_name == "local":  # a bucket has no folders of its own
        with suppress(OSError):
            Path(path).rmdir()


def downloaded(uri: str) -> Path:
    """A copy of the folder in this machine's cache, fetched again only after it has changed."""
    copy = cache("models") / sha256(repr(files(uri)).encode()).hexdigest()[:24]
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as staging:
            copy_folder(uri, Path(staging, "model"))
            with suppress(OSError):  # another worker was quicker
                Path(staging, "model").rename(copy)
    return copy


@contextmanager
def reading_folder(location: Location) -> Iterator[Path]:
    """The folder on this machine: itself if it is local, else a temporary copy."""
    if not is_uri(location):
        yield _local(location)
        return
    with tempfile.TemporaryDirectory() as copy:
        copy_folder(location, copy)
        yield Path(copy)


@contextmanager
def writing_folder(location: Location) -> Iterator[Path]:
    """A folder on this machine to write in: itself if it is local, else uploaded at the end."""
    if not is_uri(location):
        _local(location).mkdir(parents=True, exist_ok=True)
        yield _local(location)
        return
    with tempfile.TemporaryDirectory() as staging:
        try:
            yield Path(staging)
        finally:
            copy_folder(staging, location)


def is_uri(location: Location) -> bool:
    return "://" in str(location)


def _local(location: Location) -> Path:
    return Path(location).expanduser().resolve()


def _open(location: Location) -> tuple[fs.FileSystem, str]:
    if not is_uri(location):
        return fs.LocalFileSystem(), _local(location).as_posix()
    scheme, _, path = str(location).partition("://")
    try:
        if scheme in ("s3", "gs"):  # a key may hold a space or a `?`, which a URI may not
            return _bucket(f"{scheme}://{path.split('/')[0]}"), path.rstrip("/")
        return fs.FileSystem.from_uri(str(location))
    except pa.ArrowInvalid as error:
        raise UserError(f"Cannot open {location}: {error}.") from error


@lru_cache
def _bucket(uri: str) -> fs.FileSystem:
    return fs.FileSystem.from_uri(uri)[0]


def _kind(location: Location) -> fs.FileType:
    filesystem, path = _open(location)
    return filesystem.get_file_info(path).type
