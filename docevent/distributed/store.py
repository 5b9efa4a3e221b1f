"""Ray's object store, for data that only workers need."""

from collections.abc import Callable

import ray


def stored[Value](value: Value) -> Callable[[], Value]:
    """A function that returns the value. If Ray is up, it holds only a reference to it."""
    if not ray.is_initialized():
        return lambda: value
    reference = ray.put(value)
    return lambda: ray.get(reference)
