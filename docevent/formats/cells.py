"""Text in a form that a spreadsheet program keeps as text, and the way back."""

import re
from typing import Any

LONGEST = 10_000  # characters; with guards and emoji, they stay within Excel's 32,767 units
CONTINUED = re.compile(r"(.*) \(part \d+\)", re.DOTALL)  # the header of a longer cell's rest

# Where Excel's separator is the semicolon, it ignores the quotes of a CSV with commas, and a cell
# also starts after each semicolon and line break.
_CELL_START = r"(?:^|(?<=[;\r\n]))"
_FORMULA = r"""(?='*+(?:"|[^\S\r\n])*+[=+\-@\uff1d\uff0b\uff0d\uff20])"""
_UNGUARDED = re.compile(_CELL_START + _FORMULA)
_GUARD = re.compile(f"{_CELL_START}'{_FORMULA}")


def guarded(text: str) -> str:
    return _UNGUARDED.sub("'", text)


def unguarded(cell: str) -> str:
    return _GUARD.sub("", cell) if "'" in cell else cell


def as_typed(value: Any) -> str:
    """Spreadsheets and data frames keep 12 as 12.0."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)
