"""The rows of a CSV, TSV or Excel file, each as a mapping from its header's names."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from docevent.errors import UserError
from docevent.formats import cells, columns, content
from docevent.formats.validation import Row
from docevent.storage import Location

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SUFFIXES = (".csv", ".tsv", *WORKBOOKS)

_SEPARATORS = ",;\t|"
_ROWS_ABOVE_HEADER = 50
_CHARACTERS_ABOVE_DATA = 100_000

type Line = tuple[str, list[str]]  # a place, and its cells


def read(location: Location) -> Iterator[Row]:
    is_workbook = content.suffix(location) in WORKBOOKS
    lines = _workbook(location) if is_workbook else _separated(location)
    place, header = next(lines)
    names = [cells.unguarded(c).strip() or f"column {n}" for n, c in enumerate(header, start=1)]
    for name, count in Counter(names).items():
        if count > 1:
            raise UserError(f"{place}: two columns are named {name!r}.")
    # A cell that was too long for Excel goes on in further columns.
    wholes = [
        match[1] if (match := cells.CONTINUED.fullmatch(name)) and match[1] in names else name
        for name in names
    ]
    needed = max(number for number, cell in enumerate(header, start=1) if cell.strip())
    for place, line in lines:
        if line == header or not any(map(str.strip, line)):
            continue
        if len(line) < needed or any(map(str.strip, line[len(names) :])):
            yield (
                place,
                UserError(
                    f"{place}: this row has {len(line)} cells for {len(names)} columns. "
                    "A cell that holds the separator or a line break needs quotes around it."
                ),
            )
            continue
        row = dict.fromkeys(wholes, "")
        for name, cell in zip(wholes, line, strict=False):
            row[name] += cells.unguarded(cell)
        yield place, row


def _separated(location: Location) -> Iterator[Line]:
    """From the header on. Its separator is the one that shows a column of text."""
    csv.field_size_limit(content.MOST_BYTES)
    whole = content.read_text(location)
    readings = sorted(row for separator in _SEPARATORS for row in _top(whole, separator))
    if (header := _header(readings)) is None:
        raise _no_header(location)
    above, separator = header
    lines = islice(io.StringIO(whole, newline=""), above, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{location}, line {above + 1}"
    try:
        for row in reader:
            if separator == "\t" and _is_several(row):
                raise UserError(
                    f"{place}: a cell starts with a quote that closes in line "
                    f"{above + reader.line_num}, which would make one row of several. "
                    'Put quotes around that cell, and write its own as "".'
                )
            yield place, row
            place = f"{location}, line {above + reader.line_num + 1}"
    except csv.Error as error:
        raise UserError(
            f"{place}: this row's quotes do not pair up ({error}). "
            'Within a quoted cell, a quote is written "".'
        ) from None


def _is_several(row: list[str]) -> bool:
    """Whether each of its lines has every column: many programs write tabs and never quote."""
    lines = list(filter(None, re.split(r"[\r\n]", "\t".join(row))))
    return len(lines) > 1 and all(line.count("\t") == len(row) - 1 > 0 for line in lines)


def has_tabbed_header(text: str) -> bool:
    rows = [row for _, row in islice(_top(text, "\t"), 2)]
    is_grid = len(rows) == 2 and len(rows[0]) == len(rows[1]) > 1
    return is_grid and "text" in columns.recognize(rows[0])


def _top(text: str, separator: str) -> Iterator[tuple[tuple[int, str], list[str]]]:
    """The first rows, each by the lines above it and the separator."""
    lines = io.StringIO(text[:_CHARACTERS_ABOVE_DATA], newline="")
    reader, above = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    for row in islice(reader, _ROWS_ABOVE_HEADER):
        yield (above, separator), row
        above = reader.line_num


def _workbook(location: Location) -> Iterator[Line]:
    """From the header on, in the one sheet that has a column of text."""
    from python_calamine import CalamineError, CalamineWorkbook

    file, tables = io.BytesIO(content.read_bytes(location)), {}
    can_merge = content.suffix(location) != ".ods"
    try:
        if zipfile.is_zipfile(file):
            content.check_size(sum(i.file_size for i in zipfile.ZipFile(file).infolist()), location)
        file.seek(0)
        workbook = CalamineWorkbook.from_filelike(file)
        for name in workbook.sheet_names:
            rows = _cells(workbook.get_sheet_by_name(name, load_merged_cells=can_merge))
            if (above := _header(enumerate(rows[:_ROWS_ABOVE_HEADER]))) is not None:
                tables[name] = islice(enumerate(rows, start=1), above, None)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UserError(f"{location} cannot be opened as a workbook: {error}.") from None
    if len(tables) > 1:
        raise UserError(
            f"{location} has several sheets with a column of text ({', '.join(tables)}). "
            "Save the one with the documents as a file of its own."
        )
    if not tables:
        raise _no_header(location)
    return ((f"{location}, row {number}", row) for number, row in tables.popitem()[1])


def _cells(sheet: Any) -> list[list[str]]:
    """A cell that is merged over several rows, such as an article's text, counts in each."""
    rows = [list(map(cells.as_typed, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    return rows


def _header(candidates: Iterable[tuple[Any, list[str]]]) -> Any:
    """The key of the first row with the most usual names, if one of those is the text's."""

    def likeness(candidate: tuple[Any, list[str]]) -> tuple[int, bool]:
        found = columns.recognize(candidate[1])
        return len(found), columns.key(found.get("text", "")) == "text"

    key, row = max(candidates, key=likeness, default=(None, []))
    return key if "text" in columns.recognize(row) else None


def _no_header(location: Location) -> UserError:
    return UserError(
        f"{location} has no header with a column named text. Give that name to the column that "
        "holds the articles."
    )
