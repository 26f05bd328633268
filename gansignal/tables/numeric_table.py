"""Any table under a header, for regression."""

import os
import re
import statistics
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from gansignal.settings.reading import from_home
from gansignal.tables.cells import Sheet, read_cells
from gansignal.tables.numbers import (
    BLANKS,
    decimal_mark,
    is_mostly_numbers,
    is_number,
    number_flaws,
    to_numbers,
)
from gansignal.tables.place import shown


def read_numeric_table(
    path: str | os.PathLike[str], encoding: str | None = None, leave_out: Collection[str] = ()
) -> pd.DataFrame:
    """Numbers as floats, and dates and text as they are, under the header's names.

    An empty cell or a word in a column of numbers is an InputError, unless `leave_out` names the column.
    """
    sheet = read_cells(Path(from_home(os.fspath(path))), encoding)
    if isinstance(sheet, pd.DataFrame):
        return sheet
    header_line, first_line = _find_header(sheet)
    header = sheet.head[header_line]
    named = {at: name for at, name in enumerate(header) if name}
    if twice := [name for name in named.values() if header.count(name) > 1]:
        raise sheet.place.fault(header_line, f"two columns are named {shown(twice[0])}. Rename one.")

    decimal = decimal_mark(sheet.rows_from(first_line), list(named), sheet.separator, sheet.place)
    cells, _ = sheet.body(first_line, max(named) + 1, decimal)
    for at in range(max(named)):
        if at not in named and not _is_empty_or_row_number(cells[at]):
            raise sheet.place.fault(header_line, f"column {at + 1} has no name. Name it or delete it.")
    unchecked = {name.casefold() for name in leave_out}
    table = {
        name: cells[at] if name.casefold() in unchecked else _column(cells[at], name, decimal, sheet)
        for at, name in named.items()
    }
    return pd.DataFrame(table).reset_index(drop=True)


def _column(cells: pd.Series, name: str, decimal: str, sheet: Sheet) -> pd.Series:
    if cells.isna().all() or not is_mostly_numbers(cells, decimal):
        return cells
    numbers = to_numbers(cells, decimal)
    for line, flaw in number_flaws(numbers, cells, decimal, f"column {name!r}").items():
        raise sheet.place.fault(line, flaw)
    if numbers.hasnans:
        problem = f"column {name!r} holds no number. Fill it in, or delete the row."
        raise sheet.place.fault(int(numbers.isna().idxmax()), problem)
    return numbers


def _find_header(sheet: Sheet) -> tuple[int, int]:
    """The lines of the header and of the first row of numbers."""
    filled = {line: [cell for cell in row if cell not in BLANKS] for line, row in sheet.head.items()}
    counts = {line: sum(map(is_number, row)) for line, row in filled.items()}
    numeric = [line for line, count in counts.items() if count]
    width = statistics.median_low([len(filled[line]) for line in numeric] or [0])
    usual_count = statistics.median_high([counts[line] for line in numeric] or [0])
    data = [line for line in numeric if len(filled[line]) >= width and counts[line] >= usual_count]
    if len(data) > 1 and _are_years(filled[data[0]]) and not _are_years(filled[data[1]]):
        del data[0]  # columns that are named by year
    # Titles and group names fill fewer cells than the header does, and units come below it.
    headers = [
        line
        for line, row in filled.items()
        if line < min(data or [0])
        and len(row) >= max(2, width - 1)
        and all(cell.isdecimal() for cell in row if is_number(cell))
    ]
    if not headers:
        raise sheet.place.fault(
            min(data or filled), "there is no header with rows of numbers below. Name each column in a row."
        )
    header = max(headers, key=lambda line: (len(set(filled[line])), -counts[line], -line))
    return header, min(line for line in numeric if line > header)


def _are_years(row: list[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d", cell) for cell in row if is_number(cell))


def _is_empty_or_row_number(cells: pd.Series) -> bool:
    """pandas and R write row numbers under an empty name."""
    return cells.isna().all() or (cells.dtype.kind in "fi" and (cells.diff().iloc[1:] == 1).all())
