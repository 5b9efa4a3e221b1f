"""Files and folders by local path or URI. What is written appears whole or not at all."""

import json
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import yaml
from platformdirs import user_cache_dir
from pyarrow import fs

from docevent.errors import UserError

Location = str | os.PathLike[str]


class _YamlLoader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.MarkedYAMLError(None, None, f"{name!r} stands twice", key.start_mark)
            seen.add(name)
        return super().construct_mapping(node, deep)


def cache(name: str) -> Path:
    """A folder for what outlives a run: downloaded corpora, and summaries."""
    return Path(os.environ.get("DOCEVENT_DATA") or user_cache_dir("docevent"), name).absolute()


def absolute(location: Location) -> str:
    """A location that means the same in every worker, whatever its working folder."""
    return str(location).rstrip("/") if _is_uri(location) else str(_local(location))


def exists(location: Location) -> bool:
    return _kind(location) != fs.FileType.NotFound


def files(location: Location) -> list[str]:
    """The paths of all files below a folder, relative to it."""
    filesystem, path = _open(location)
    found = filesystem.get_file_info(fs.FileSelector(path, recursive=True))
    return [info.path.removeprefix(f"{path}/") for info in found if info.is_file]


def fingerprint(location: Location) -> list[tuple[str, int, int]]:
    """Each file's path, size and time of change: what differs once a folder is rewritten."""
    filesystem, path = _open(location)
    found = filesystem.get_file_info(fs.FileSelector(path, recursive=True))
    return sorted((info.path, info.size, info.mtime_ns) for info in found if info.is_file)


def read_bytes(location: Location) -> bytes:
    if _kind(location) != fs.FileType.File:
        problem = "is a folder, a pipe or a device" if exists(location) else "does not exist"
        raise UserError(f"{location} {problem}.")
    filesystem, path = _open(location)
    with filesystem.open_input_stream(path, compression=None) as stream:
        return stream.read()


def read_text(location: Location) -> str:
    content = read_bytes(location)
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UserError(f"{location}, line {line}: this is not UTF-8; save it as UTF-8.") from None


def read_yaml(location: Location) -> Any:
    try:
        return yaml.load(read_bytes(location), _YamlLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UserError(
            f"{location}, line {line}: this is not valid YAML: {error.problem}."
        ) from None
    except yaml.YAMLError:
        raise UserError(f"{location} is not text in UTF-8; save it as UTF-8.") from None


def read_json(location: Location) -> Any:
    try:
        return json.loads(read_bytes(location))
    except ValueError as error:
        raise UserError(f"{location} is not JSON: {error}.") from None


def write_json(location: Location, value: Any) -> None:
    write_text(location, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


@contextmanager
def writing(location: Location) -> Iterator[pa.NativeFile]:
    """A stream whose content replaces the file once the block has ended without an error."""
    if _kind(location) not in (fs.FileType.File, fs.FileType.NotFound):
        raise UserError(f"{location} is a folder, a pipe or a device; name a file to write.")
    filesystem, path = _open(location)
    partial = f"{path}.{uuid.uuid4().hex[:8]}.partial"
    filesystem.create_dir(path.rpartition("/")[0] or "/")
    try:
        with filesystem.open_output_stream(partial) as stream:
            yield stream
        filesystem.move(partial, path)
    finally:
        with suppress(FileNotFoundError):
            filesystem.delete_file(partial)


def write_text(location: Location, text: str) -> None:
    with writing(location) as stream:
        stream.write(text.encode())


def copy_folder(source: Location, destination: Location) -> None:
    source_filesystem, source_path = _open(source)
    filesystem, path = _open(destination)
    filesystem.create_dir(path)
    fs.copy_files(
        source_path, path, source_filesystem=source_filesystem, destination_filesystem=filesystem
    )


def remove_folder(location: Location) -> None:
    if exists(location):
        filesystem, path = _open(location)
        filesystem.delete_dir(path)


@contextmanager
def reading_folder(location: Location) -> Iterator[Path]:
    """The folder on this machine: itself if it is local, else a temporary copy."""
    if not _is_uri(location):
        yield _local(location)
        return
    with tempfile.TemporaryDirectory() as copy:
        copy_folder(location, copy)
        yield Path(copy)


@contextmanager
def writing_folder(location: Location) -> Iterator[Path]:
    """A folder on this machine to write in: itself if it is local, else uploaded at the end."""
    if not _is_uri(location):
        _local(location).mkdir(parents=True, exist_ok=True)
        yield _local(location)
        return
    with tempfile.TemporaryDirectory() as staging:
        try:
            yield Path(staging)
        finally:
            copy_folder(staging, location)


def _is_uri(location: Location) -> bool:
    return "://" in str(location)


def _local(location: Location) -> Path:
    return Path(location).expanduser().resolve()


def _open(location: Location) -> tuple[fs.FileSystem, str]:
    if not _is_uri(location):
        return fs.LocalFileSystem(), _local(location).as_posix()
    try:
        return fs.FileSystem.from_uri(str(location))
    except pa.ArrowInvalid as error:
        raise UserError(f"Cannot open {location}: {error}.") from error


def _kind(location: Location) -> fs.FileType:
    filesystem, path = _open(location)
    return filesystem.get_file_info(path).type
