"""Between a job's settings and the dotted keys that files, overrides and grids use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import Field, asdict, fields, is_dataclass
from functools import cache
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError

from docevent.errors import UserError, explain, suggestion
from docevent.settings import METHODS, Job

GRID, ARMS, COMPARE = "tune.grid", "tune.arms", "tune.compare"

_STAGES = ("augment", "detector", "extractor")  # the sections that a job may lack
_REMOVABLE = (*_STAGES, "tune", GRID, ARMS)
_adapter = cache(TypeAdapter)


def options(section: Any = Job, prefix: str = "") -> Iterator[tuple[str, Field]]:
    """Every option, by its dotted key. A key that several methods have comes once for each."""
    for field in fields(section):
        if not (inner := list(filter(is_dataclass, (field.type, *get_args(field.type))))):
            yield prefix + field.name, field
        for each in inner:
            yield from options(each, f"{prefix}{field.name}.")


def values(job: Job) -> dict[str, Any]:
    """The value of every option in the job's sections, by its dotted key."""
    flat: dict[str, Any] = {}
    for name, value in asdict(job).items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        elif value is not None:
            flat[name] = value
    return flat


def flatten(tree: Any, source: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The keys and values of parsed YAML. `source` is named in an error."""
    if not isinstance(tree, dict):
        raise UserError(f"{source}: a job is a YAML mapping, with keys such as data and detector.")
    keys = list(dict(options()))
    for name, value in tree.items():
        key = f"{prefix}{name}"
        is_section = key in (GRID, ARMS) or any(known.startswith(f"{key}.") for known in keys)
        if (key in _REMOVABLE and value is None) or (key in _STAGES and value == {}):
            yield key, value  # no such section, or a stage with its defaults
        elif key == ARMS and isinstance(value, dict):
            yield key, {str(arm): _arm(each, f"{source}, arm {arm}") for arm, each in value.items()}
        elif isinstance(value, dict):
            yield from flatten(value, source, f"{key}.")
        elif is_section and value is not None:
            raise UserError(f"{source}: {key} is a section; give it keys, not a value.")
        elif key.removeprefix(f"{GRID}.") not in keys and not is_section:
            raise UserError(f"{source}: there is no key {key!r}.{_nearest_key(key, keys)}")
        elif not is_section:
            yield key, [value] if key == "data.also" and isinstance(value, str) else value


def merged(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A later value replaces an earlier one, and a null section takes its keys and axes along."""
    flat: dict[str, Any] = {}
    for key, value in pairs:
        if key in _REMOVABLE and value is None:
            within = f"{key}.", f"{GRID}.{key}."
            flat = {k: v for k, v in flat.items() if not f"{k}.".startswith(within)}
        else:
            flat[key] = value
    return flat


def build(flat: Mapping[str, Any]) -> Job:
    """The validated job."""
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        section, _, name = key.rpartition(".")
        if key in _STAGES:
            tree.setdefault(key, {})
        else:
            (tree.setdefault(section, {}) if section else tree)[name] = value
    for section in METHODS.keys() & tree.keys():
        tree[section] = _stage(section, tree[section])
    return _validated(Job, tree)


def _arm(tree: Any, source: str) -> dict[str, Any]:
    return dict(flatten({} if tree is None else tree, source))


def _nearest_key(key: str, keys: list[str]) -> str:
    key = key.removeprefix(f"{GRID}.")
    elsewhere = [known for known in keys if known.split(".")[-1] == key.split(".")[-1]]
    if elsewhere:
        return f" Did you mean {' or '.join(map(repr, elsewhere))}?"
    return suggestion(key, keys)


def _stage(section: str, given: dict[str, Any]) -> Any:
    methods = METHODS[section]
    method = given.get("method", next(iter(methods)))
    if method not in list(methods):
        raise UserError(f"{section}.method is {method!r}: it should be {' or '.join(methods)}.")
    for key in given:
        if method not in (owners := [m for m in methods if key in dict(options(methods[m]))]):
            raise UserError(
                f"{section}.{key} is an option of {section}.method={owners[0]}, "
                f"and this job's method is {method}."
            )
    return _validated(methods[method], given, f"{section}.")


def _validated(kind: Any, tree: dict[str, Any], prefix: str = "") -> Any:
    try:
        return _adapter(kind).validate_python(tree)
    except ValidationError as error:
        fault = error.errors()[0]
        key = prefix + ".".join(map(str, fault["loc"]))
        raise UserError(f"{key} is {fault['input']!r}: {explain(fault)}.") from None
