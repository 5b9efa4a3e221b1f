"""The least score at which a user wants events reported."""

from collections.abc import Collection, Mapping
from numbers import Real

from docevent.errors import UserError, suggestion

type Threshold = float | Mapping[str, float]  # for every type, or for some by name


def by_type(threshold: Threshold, types: Collection[str]) -> Mapping[str, float]:
    given = threshold if isinstance(threshold, Mapping) else dict.fromkeys(types, threshold)
    for name, value in given.items():
        if name not in types:
            raise UserError(f"The model does not know the type {name!r}.{suggestion(name, types)}")
        if not (isinstance(value, Real) and 0 <= float(value) <= 1):
            raise UserError(f"A threshold is a probability, from 0 to 1, and not {value!r}.")
    return given
