"""The one exception that stands for a user's mistake rather than a bug."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any


class UserError(Exception):
    """Says in a sentence what is wrong and where. The command prints it with no traceback."""


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence to append to an error, naming the nearest choice if one is near."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(typed.lower(), by_lower_case, n=1)
    return f" Did you mean {by_lower_case[nearest[0]]!r}?" if nearest else ""


def explain(fault: Mapping[str, Any]) -> str:
    """One of pydantic's faults, in words that do not assume Python."""
    return {
        "missing": "this field is required",
        "unexpected_keyword_argument": "there is no such field",
        "tuple_type": "this should be a list",
        "dataclass_type": "this should be an object with named fields",
    }.get(fault["type"]) or fault["msg"][0].lower() + fault["msg"][1:]


def last_line(error: BaseException) -> str:
    """The gist of an error whose text may be a whole traceback."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1]
