"""Any table of numbers under a header, for regression."""

import os
import statistics
from pathlib import Path

import pandas as pd

from gansignal.tables.cells import SUMMARY_LABEL, Sheet, read_sheet, refuse_spill
from gansignal.tables.numbers import decimal_mark, is_number, to_numbers
from gansignal.tables.place import shown


def read_numeric_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Float columns under the header's names. Text, or an empty cell, is an InputError."""
    sheet = read_sheet(Path(path).expanduser())
    header_line, first_line = _find_header(sheet)
    header = sheet.head[header_line]
    named = {at: name for at, name in enumerate(header) if name}
    if twice := [name for name in named.values() if header.count(name) > 1]:
        raise sheet.place.fault(header_line, f"two columns are named {shown(twice[0])}. Rename one.")

    sample = {line: row for line, row in sheet.head.items() if line >= first_line}
    decimal = decimal_mark(sample, list(named), sheet.separator, sheet.place)
    cells = sheet.body(first_line, decimal)
    refuse_spill(cells, max(named) + 1, sheet.place)
    if SUMMARY_LABEL.fullmatch(str(cells.iloc[-1, min(named)])):
        cells = cells.iloc[:-1]
    for at in range(max(named)):
        if at not in named and not _is_empty_or_row_number(cells[at]):
            raise sheet.place.fault(header_line, f"column {at + 1} has no name. Name it or delete it.")

    table = pd.DataFrame(
        {name: to_numbers(cells[at], decimal, f"column {name!r}", sheet.place) for at, name in named.items()}
    )
    empty = table.isna()
    if empty.any(axis=None):
        line = int(empty.any(axis=1).idxmax())
        problem = f"column {empty.loc[line].idxmax()!r} holds no number. Fill it in, or delete the row."
        raise sheet.place.fault(line, problem)
    return table.reset_index(drop=True)


def _find_header(sheet: Sheet) -> tuple[int, int]:
    """The lines of the header and of the first row of numbers."""
    filled = {line: [cell for cell in row if cell] for line, row in sheet.head.items()}
    numeric = {line: row for line, row in filled.items() if any(map(is_number, row))}
    width = statistics.median_low([len(row) for row in numeric.values()] or [0])
    # Titles and group names fill fewer cells than the header does, and units come below it.
    headers = [
        line for line, row in filled.items() if len(row) >= width - 1 and line not in numeric and len(row) > 1
    ]
    solid = [line for line, row in numeric.items() if len(row) >= width and all(map(is_number, row))]
    above = [line for line in headers if line < min(solid or [max(numeric, default=0)])]
    if not above:
        raise sheet.place.fault(
            min(solid or filled), "there is no header with rows of numbers below. Name each column in a row."
        )
    header = max(above, key=lambda line: (len(set(filled[line])), -line))
    return header, min(line for line in numeric if line > header)


def _is_empty_or_row_number(cells: pd.Series) -> bool:
    """pandas and R write row numbers under an empty name."""
    return cells.isna().all() or (cells.dtype.kind in "fi" and (cells.diff().iloc[1:] == 1).all())
