"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, 1 234,5 and $1234.50."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from gansignal.tables.place import Place, shown

BLANKS = ["", " ", "-", ".", "null", "NULL", "Null", "NaN", "nan", "NA", "N/A", "n/a", "#N/A", "ND", "None"]

_CURRENCY_SIGNS = re.compile(r"^(?:US|R)?[$€£¥₹] ?| ?[$€£¥₹]$")
_GROUPING = {".": ", '\u2019", ",": ". '\u2019"}
_SPELLING = {
    mark: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{2,3}})*[{grouping}]\d{{3}})(?:[{mark}]\d*)?"
        rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?"
    )
    for mark, grouping in _GROUPING.items()
}


def _bare(text: str) -> str:
    return _CURRENCY_SIGNS.sub("", unicodedata.normalize("NFKC", text).strip()).replace("\u2212", "-")


def parse_number(text: str, decimal: str) -> float:
    """NaN unless `text` is a number with this decimal mark, and any thousands marks in their places."""
    bare = _bare(text)
    if not _SPELLING[decimal].fullmatch(bare):
        return math.nan
    return float(re.sub(f"[{_GROUPING[decimal]}]", "", bare).replace(",", "."))


def is_number(text: str) -> bool:
    return any(spelling.fullmatch(_bare(text)) for spelling in _SPELLING.values())


def decimal_mark(
    rows: Mapping[int, Sequence[str]], used: Sequence[int], separator: str | None, place: Place
) -> str:
    """The mark that most cells need: those of the `used` columns, or failing that, any."""
    wanted = {(line, row[at]) for line, row in rows.items() for at in used if at < len(row)}
    others = {(line, cell.rstrip("%KMB")) for line, row in rows.items() for cell in row}
    for cells in wanted, others:
        bare = [_bare(cell) for _, cell in cells]
        points, commas = (sum(bool(_SPELLING[mark].fullmatch(cell)) for cell in bare) for mark in ".,")
        if points != commas:
            return "." if points > commas else ","
    # What is left is whole numbers, and those like 1.234 and 1,234.
    with_comma = [(line, cell) for line, cell in wanted if "," in cell and is_number(cell)]
    if separator == ";" and _are_whole(cell for _, cell in wanted):
        return ","
    if len(with_comma) <= sum("." in cell for _, cell in wanted):
        return "."
    # Spreadsheets write semicolons where the comma marks decimals, and a 14195 shows that thousands get none.
    ungrouped = any(re.fullmatch(r"[1-9]\d{3,4}", cell) for _, cell in others)
    if separator == ";" or (separator != "," and ungrouped):
        return ","
    line, cell = min(with_comma)
    raise place.fault(
        line,
        f"the comma in {shown(cell)} could mark decimals or thousands. "
        "Save the numbers with a decimal point and no thousands marks.",
    )


def _are_whole(cells: Iterable[str]) -> bool:
    """Beside 998, a 1.012 is a thousand and twelve."""
    filled = list(filter(None, cells))
    whole = all(re.fullmatch(r"\d{3}|[1-9]\.\d{3}", cell) for cell in filled)
    return whole and any(map(str.isdecimal, filled))


def to_numbers(cells: pd.Series, decimal: str, column: str, place: Place) -> pd.Series:
    """A column as floats, with NaN for its empty cells."""
    if cells.dtype.kind in "fiu":
        numbers = cells.astype("float64")
    else:
        codes, distinct = pd.factorize(cells)
        parsed = np.array([_cell_value(cell, decimal) for cell in distinct] + [math.nan])
        numbers = pd.Series(parsed[codes], index=cells.index)
    wrong = np.isinf(numbers)
    if wrong.any():
        line = int(wrong.idxmax())
        raise place.fault(
            line, f"{column} is {shown(cells[line])}, not a number like 1{decimal}25. Correct or delete it."
        )
    return numbers


def _cell_value(cell: object, decimal: str) -> float:
    """NaN for an empty cell; infinity, which no column may hold, for one that is no number."""
    if not isinstance(cell, str):
        cell, decimal = str(cell), "."
    if cell.strip() in BLANKS:
        return math.nan
    number = parse_number(cell, decimal)
    return math.inf if math.isnan(number) else number
